# Runs a study on a SLURM cluster: see docs/cluster.md.
executor: slurm

# Set these for your cluster. Each rule asks for its own time and memory.
jobs: 100 # in the queue at once
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short

# A second attempt gets twice the time and memory, and a third three times.
retries: 2
keep-going: true

# Downloads and copies run on the login node, which is shared.
local-cores: 2

# Seconds for a node's files to show on the shared file system.
latency-wait: 60

# sacct, the default, waits for ever on a cluster without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
slurm-logdir: logs/slurm
