"""Tests, distances and clusters: arrays and a Design in, tables out. Knows neither graphs nor brains."""
