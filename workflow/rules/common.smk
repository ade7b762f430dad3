import json
import re
import sys
from functools import cache
from pathlib import Path

from gpcore.pipeline import costs
from gpcore.pipeline.jobs import blocks_of
from gpcore.pipeline.publishing import FOLDERS, REPORT_FILES, RESULT_FILES, outdated
from gpcore.pipeline.staleness import ORIGIN, give_up, is_behind, stamp
from gpcore.study.environments import is_conda
from gpcore.study.errors import exiting
from gpcore.study.plan import REPORTS, NotPreparedError

# The study reaches a job as JSON on standard input, so the shell never reads a user's text.
# Any edit to STEP, or to a rule's `step`, makes Snakemake redo every user's finished runs.
STEP = "{params.python:q} -m gpcore.pipeline.steps {params.step} {output[0]:q} {log:q} <<< {params.study:q}"
PRIORITIES = {}  # of each new block, by its key and its cells: from 1 down, in the order planned


def python(wildcards, output):
    """It takes `output`, so that Snakemake goes by the key and does not compare earlier params."""
    return sys.executable


def study_json(wildcards, output):
    """It takes `output` for the same reason."""
    plan = STUDIES.plan(wildcards)
    return json.dumps({"config": plan.config, "wildcards": dict(wildcards), "root": str(plan.root)})


def conda_file(wildcards):
    [variant, *_] = STUDIES.plan(wildcards).variants_of(wildcards.key)
    if is_conda(environment := variant.series.environment):
        return str(Path(environment).absolute())


def exactly(files):
    """A plan's paths have a module's prefix already, so Snakemake must not add it."""
    return [local(str(file)) for file in files]


def mem_mb(wildcards, attempt):
    own = costs.megabytes(STUDIES.plan(wildcards), wildcards.get("dataset", ""))
    return (own + 300) * attempt  # Snakemake's own processes are inside a cluster's job too


def runtime(wildcards, attempt):
    return costs.minutes(STUDIES.plan(wildcards), wildcards.key) * attempt


def raw_files(wildcards):
    return ancient(exactly(STUDIES.plan(wildcards).data[wildcards.dataset].raw_files))


def prepared_file(wildcards):
    return ancient(exactly([STUDIES.plan(wildcards).data[wildcards.dataset].prepared]))


@cache
@exiting()
def blocks(plan):
    """A study's existing blocks, and its new ones."""
    deploy_conda(plan)
    try:
        existing, new = blocks_of(plan, local_jobs(), forks=bool(SERVER))
    except NotPreparedError as error:
        checkpoints.wait_for.get(file=str(Path(error.args[0]).relative_to(ROOT)))
    for place, path in enumerate(new):
        cells = path.stem.removeprefix("tuning.")
        PRIORITIES[path.parent.name, cells] = round(1 - place / len(new), 6)
    return existing, new


def block_priority(wildcards):
    return PRIORITIES.get((wildcards.key, wildcards.cells), 0)


def all_data(_):
    """Named even when the tables exist, or a file that was deleted would leave a hole."""
    sets = STUDIES.chosen.data.values()
    return exactly(file for own in sets for file in (*own.raw_files, own.prepared))


def following(files, plan, folder, outputs, differs=False):
    """`files` as inputs. They are ancient unless `outputs` differ from `folder`, or it is behind."""
    if differs or is_behind(folder, *blocks(plan)[0]):
        for output in outputs:
            give_up(output)
        return exactly([*files, stamp()])
    files = exactly(files)
    return [*(files if is_forced() else ancient(files)), *ancient(exactly([stamp()]))]


def runs_to_aggregate(wildcards):
    existing, new = blocks(plan := STUDIES.plan(wildcards))
    files = existing + new + [own.prepared for own in plan.data.values()]
    return following(files, plan, plan.results, plan.results.glob("*"))


def tables_to_report(wildcards):
    plan = STUDIES.plan(wildcards)
    tables = [plan.results / file for file in (*RESULT_FILES, ORIGIN)]
    return following(tables, plan, plan.report, plan.report.glob(FOLDER_DATE))


def keyed_file(wildcards, output=None):
    """What a file of reports/ is a copy of."""
    plan = STUDIES.of_folder(wildcards.folder)
    return (plan.results if wildcards.file in RESULT_FILES else plan.report) / wildcards.file


def source_to_publish(wildcards):
    plan, file = STUDIES.of_folder(wildcards.folder), keyed_file(wildcards)
    copy = ROOT / REPORTS / wildcards.folder / wildcards.file
    if wildcards.file in RESULT_FILES:
        return following([file], plan, plan.results, [copy], differs=outdated(file, copy))
    return following([plan.report], plan, plan.report, [copy], differs=outdated(file, copy))
