# The one place that goes past Snakemake's public interface, for three things that it does not
# offer. tests/workflow/test_snakemake.py has a test for each.

from gpcore.pipeline import costs
from gpcore.pipeline.machine import most_jobs


def local_jobs():
    """How many jobs this machine runs at once, or None if they go to a cluster."""
    if not workflow.local_exec:
        return None
    megabytes = max(costs.megabytes(STUDIES.chosen, name) for name in STUDIES.chosen.data)
    return min(workflow.resource_settings.cores or 1, most_jobs(megabytes))


def is_forced():
    """Snakemake does not pass `--forcerun` on through ancient inputs."""
    return bool(workflow.dag_settings.forcerun or workflow.dag_settings.forcetargets)


onstart:
    if workflow.local_exec:
        # `--cores 32` would start 32 jobs of several hundred megabytes on any laptop.
        workflow.register_resource("_cores", local_jobs())
        # Under its default rate limit, each job that ends makes Snakemake wake once more a second.
        workflow.scheduler.job_rate_limiter = None
