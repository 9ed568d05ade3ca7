# Set your account and partitions under `slurm:` in your own config. Nothing here needs a change.
executor: slurm
jobs: 100
# The most that one submission asks for.
cores: 8
# For downloads and the index, which run on the submitting host.
local-cores: 2
# Memory and time grow with each attempt.
retries: 2
latency-wait: 60
keep-going: true
rerun-incomplete: true
scheduler: greedy
# So many subsets of a ranker share a submission.
group-components:
  subsets: 20
# With sacct, the plugin hangs where accounting is off, and misses a cancelled job.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 3
