"""Distances, embeddings and classifiers of a cohort: tables in, tables out."""
