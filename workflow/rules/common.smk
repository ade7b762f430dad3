import shlex
import sys

from gpcore.pipeline.publishing import FOLDERS, report_folder
from gpcore.study.plan import NotPreparedError

# A job's settings reach it as JSON on standard input, so the shell never reads a user's text.
PYTHON = shlex.quote(sys.executable)
STEP = "{PYTHON} -m gpcore.pipeline {rule} {log:q} <<< {params.job:q}"


def all_data(_):
    sets = STUDIES.chosen.data.values()
    return [file for data in sets for file in (*data.raw_files, data.prepared)]


def all_runs(_):
    """Named even when the tables exist, or a block that was deleted would leave a hole."""
    return blocks(STUDIES.chosen)


def blocks(plan):
    """The files of a study's runs. In two cases they can be listed only once its data is there."""
    for data in plan.data.values():
        if not data.prepared.exists() and any(data.runs_folder.glob("*/*/*.parquet")):
            checkpoints.wait_for.get(file=data.prepared)  # or Snakemake would redo those runs
    try:
        return STUDIES.blocks(plan)
    except NotPreparedError as error:  # the rows decide how many splits there are
        checkpoints.wait_for.get(file=error.args[0])


def unless_changing(plan, files):
    """`files` as ancient inputs, unless this pass does runs that their readers must follow."""
    return ancient(files) if STUDIES.is_finished(plan) and not is_forced() else files


def runs_to_aggregate(wildcards):
    plan = STUDIES.plan(wildcards)
    return unless_changing(plan, blocks(plan) + [str(d.prepared) for d in plan.data.values()])


def tables_to_report(wildcards):
    plan = STUDIES.plan(wildcards)
    blocks(plan)
    return unless_changing(plan, [str(plan.results / file) for file in RESULT_FILES])


def source_to_publish(wildcards):
    plan = STUDIES.of_folder(wildcards.folder)
    blocks(plan)
    keyed = STUDIES.source(wildcards) if wildcards.file in RESULT_FILES else report_folder(plan)
    return unless_changing(plan, str(keyed))
