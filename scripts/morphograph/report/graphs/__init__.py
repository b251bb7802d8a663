"""The sections of a graph dataset's page."""
