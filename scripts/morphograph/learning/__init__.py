"""Classifiers, their splits and their scores. Knows neither graphs nor brains."""
