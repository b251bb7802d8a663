"""Samples from a service in place of files. Downloads are kept, so a rerun needs no network."""
