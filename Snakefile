# Runs the study named in config/config.yaml, or by `--config study=NAME`. See docs/studies.md.

import shlex
import sys

from snakemake.settings.enums import RerunTrigger

from gpcore.study.orders import Orders
from gpcore.study.schedule import Schedule

# A cluster node reads this file too, but needs only its job's order.
schedule = Schedule.start(config) if workflow.is_main_process else None

JOB = (
    f"{shlex.quote(sys.executable)} -m gpcore.study "
    "{rule} {wildcards.study:q} {wildcards.name:q} {log:q}"
)


def wanted(files):
    """An input function for a target. Only by then has Snakemake said where jobs will run."""

    def inputs(_):
        # Paths say what is stale. Snakemake's records of earlier passes must not add to that.
        workflow.dag_settings.rerun_triggers = {RerunTrigger.MTIME}
        if workflow.local_exec and workflow.scheduling_settings:
            # Under a rate limit, each job that ends makes Snakemake wake once more a second.
            workflow.scheduling_settings.max_jobs_per_timespan = None
        cores = workflow.resource_settings.cores or 1  # unset for --dag and the like
        return files(schedule, cores if workflow.local_exec else None)

    return inputs


wildcard_constraints:
    study="[^/]+",


include: "workflow/rules/data.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"


onstart:
    if workflow.local_exec:
        workflow.register_resource("_cores", schedule.cores(workflow.cores))


rule all:
    """The whole study, ending in reports/STUDY."""
    default_target: True
    input:
        wanted(Schedule.everything),
    localrule: True


rule results:
    """The runs and their tables, without a report."""
    input:
        wanted(Schedule.results),
    localrule: True
