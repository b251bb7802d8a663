"""From a config to the jobs to run. Uses only what Snakemake itself installs."""
