executor: slurm
jobs: 100
# Rules double their memory and time with each attempt.
retries: 2
latency-wait: 60
local-cores: 2
# Downloads and the small table jobs run on the submitting host; the rest are batches of samples or whole analyses.
# Name your site's partition and account here or with --default-resources:
# default-resources:
#   slurm_partition: short
#   slurm_account: my_lab
