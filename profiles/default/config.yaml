# Snakemake applies this to every run of the workflow; flags on the command line win.
rerun-incomplete: true
scheduler: greedy
# Each results folder has its own record of what is current, and its own lock, which ends with the process.
rerun-triggers: mtime
nolock: true
