# The one place that goes past Snakemake's public interface, for what it does not offer.
# tests/workflow has a test for each.

import atexit
import gc
import os
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from gpcore.pipeline import fork_server

# The first job waits for the server's imports, so they begin before all else.
IS_PASS = workflow.is_main_process and workflow.modifier.is_main_snakefile()
SERVER = fork_server.start("gpcore.pipeline.steps") if IS_PASS else None

from gpcore.pipeline import costs
from gpcore.pipeline.machine import most_jobs
from gpcore.study.environments import is_conda

# As a module: its `prefix`, and whether it was given a `config`.
ROOT = Path(workflow.modifier.path_modifier.replace_prefix("data")).parent
HAS_OWN_CONFIG = workflow.modifier.skip_configfile
FOLDER_DATE = ".snakemake_timestamp"  # the file by which Snakemake dates an output folder


def local_jobs():
    """How many jobs this machine runs at once, or None if they go to a cluster."""
    if not workflow.local_exec:
        return None
    megabytes = max(costs.megabytes(STUDIES.chosen, name) for name in STUDIES.chosen.data)
    return min(workflow.resource_settings.cores or 1, most_jobs(megabytes))


def is_forced():
    """Snakemake does not pass `--forcerun` on through ancient inputs."""
    return bool(workflow.dag_settings.forcerun or workflow.dag_settings.forcetargets)


def deploy_conda(plan):
    """Imply `--software-deployment-method conda` if a method cannot run without it."""
    if not any(is_conda(variant.series.environment) for variant in plan.variants):
        return
    workflow.deployment_settings.imply_deployment_method(DeploymentMethod.CONDA)
    # gpcore may be on PYTHONPATH. The job itself hides that from the method.
    workflow.deployment_settings.conda_not_block_search_path_envvars = True
    shell.conda_block_conflicting_envvars = False


# Snakemake skips this in a module, since the workflow around it decides how many jobs run.
onstart:
    atexit.register(gc.freeze)  # or Snakemake ends with a long search for garbage
    if workflow.local_exec:
        # `--cores 32` would start 32 jobs of several hundred megabytes on any laptop.
        workflow.register_resource("_cores", local_jobs())
        # Under its default rate limit, each job that ends makes Snakemake wake once more a second.
        workflow.scheduler.job_rate_limiter = None
        os.environ.update(SERVER.variables if SERVER else {})
    elif SERVER:
        SERVER.stop()
