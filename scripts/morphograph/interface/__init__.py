"""The Python interface: the workflow's own steps on what is in memory, with DataFrames in and out.

No job imports anything from here.
"""
