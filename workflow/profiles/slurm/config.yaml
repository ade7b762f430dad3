# Runs a study on a SLURM cluster: see docs/cluster.md.
__use_yte__: true
__definitions__:
  - from gpcore.pipeline.slurm import status_command

executor: slurm

# Set these for your cluster. Each rule asks for its own time and memory.
jobs: 100 # in the queue at once
# default-resources:
#   slurm_account: my-project
#   slurm_partition: short

# A second attempt gets twice the time and memory, and a third three times.
retries: 2
slurm-no-requeue: true # or SLURM too would repeat the job of a node that is lost
keep-going: true
rerun-incomplete: true

# Downloads and copies run on the login node, which is shared.
local-cores: 2

# Seconds for a node's files to show on the shared file system.
latency-wait: 60

# Each of squeue and sacct would wait for ever on some clusters, so ask this one which to use.
slurm-status-command: ?status_command()
slurm-init-seconds-before-status-checks: 10
slurm-logdir: logs/slurm
