import json
import re
import shlex
import sys
from functools import cache

from gpcore.pipeline import costs
from gpcore.pipeline.jobs import blocks_of
from gpcore.pipeline.publishing import FOLDERS, REPORT_FILES, RESULT_FILES, outdated
from gpcore.pipeline.staleness import ORIGIN, give_up, is_behind, stamp
from gpcore.study.errors import exiting
from gpcore.study.plan import REPORTS, NotPreparedError

# The study reaches a job as JSON on standard input, so the shell never reads a user's text.
# Any edit to STEP makes Snakemake redo every user's finished runs.
PYTHON = shlex.quote(sys.executable)
STEP = "{PYTHON} -m gpcore.pipeline.steps {rule} {output[0]:q} {log:q} <<< {params.study:q}"


def study_json(wildcards, output):
    """It takes `output`, so that Snakemake goes by the key and does not compare earlier params."""
    return json.dumps({"config": STUDIES.plan(wildcards).config, "wildcards": dict(wildcards)})


def mem_mb(wildcards, attempt):
    own = costs.megabytes(STUDIES.plan(wildcards), wildcards.get("dataset", ""))
    return (own + 300) * attempt  # Snakemake's own processes are inside a cluster's job too


def runtime(wildcards, attempt):
    return costs.minutes(STUDIES.plan(wildcards), wildcards.key) * attempt


def data(wildcards):
    return STUDIES.plan(wildcards).data[wildcards.dataset]


@cache
@exiting()
def blocks(plan):
    """A study's existing blocks, and its new ones."""
    try:
        return blocks_of(plan, local_jobs())
    except NotPreparedError as error:
        checkpoints.wait_for.get(file=error.args[0])


def all_data(_):
    """Named even when the tables exist, or a file that was deleted would leave a hole."""
    sets = STUDIES.chosen.data.values()
    return [file for own in sets for file in (*own.raw_files, own.prepared)]


def following(files, plan, folder, outputs, differs=False):
    """`files` as inputs. They are ancient unless `outputs` differ from `folder`, or it is behind."""
    if differs or is_behind(folder, *blocks(plan)[0]):
        for output in outputs:
            give_up(output)
        return [*files, stamp()]
    return [*(files if is_forced() else ancient(files)), ancient(stamp())]


def runs_to_aggregate(wildcards):
    existing, new = blocks(plan := STUDIES.plan(wildcards))
    files = existing + new + [own.prepared for own in plan.data.values()]
    return following(files, plan, plan.results, plan.results.glob("*"))


def tables_to_report(wildcards):
    plan = STUDIES.plan(wildcards)
    tables = [plan.results / file for file in (*RESULT_FILES, ORIGIN)]
    return following(tables, plan, plan.report, plan.report.glob(".snakemake_timestamp"))


def keyed_file(wildcards, output=None):
    """What a file of reports/ is a copy of."""
    plan = STUDIES.of_folder(wildcards.folder)
    return (plan.results if wildcards.file in RESULT_FILES else plan.report) / wildcards.file


def source_to_publish(wildcards):
    plan, file = STUDIES.of_folder(wildcards.folder), keyed_file(wildcards)
    copy = REPORTS / wildcards.folder / wildcards.file
    if wildcards.file in RESULT_FILES:
        return following([file], plan, plan.results, [copy], differs=outdated(file, copy))
    return following([plan.report], plan, plan.report, [copy], differs=outdated(file, copy))
