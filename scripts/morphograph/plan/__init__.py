"""From a config to the jobs to run, and the record of what they made. Uses only what Snakemake installs."""
