# Snakemake applies this to every run of the workflow; flags on the command line win.
rerun-incomplete: true
scheduler: greedy
