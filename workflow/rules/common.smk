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
    existing, new = blocks(STUDIES.chosen)
    return existing + new


def blocks(plan):
    """A study's existing and new blocks. In two cases they must wait for its data."""
    for data in plan.data.values():
        if not data.prepared.exists() and any(data.runs_folder.glob("*/*/*.parquet")):
            checkpoints.wait_for.get(file=data.prepared)  # or Snakemake would redo those runs
    try:
        return STUDIES.blocks(plan)
    except NotPreparedError as error:  # the rows decide how many splits there are
        checkpoints.wait_for.get(file=error.args[0])


def following(plan, files):
    """`files` as inputs. They are ancient unless this pass does runs."""
    _, new = blocks(plan)
    return files if new or is_forced() else ancient(files)


def runs_to_aggregate(wildcards):
    plan = STUDIES.plan(wildcards)
    existing, new = blocks(plan)
    return following(plan, existing + new + [data.prepared for data in plan.data.values()])


def tables_to_report(wildcards):
    plan = STUDIES.plan(wildcards)
    return following(plan, [plan.results / file for file in RESULT_FILES])


def source_to_publish(wildcards):
    plan = STUDIES.of_folder(wildcards.folder)
    is_table = wildcards.file in RESULT_FILES
    return following(plan, [STUDIES.source(wildcards) if is_table else report_folder(plan)])
