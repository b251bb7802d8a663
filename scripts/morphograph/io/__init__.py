"""Sheets, tables, archives and atomic files. Loads on a host that has only Snakemake."""
