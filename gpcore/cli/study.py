"""The commands for studies: `init`, `rerun`, `prune` and `keys`."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpcore.cli.terminal import aligned, note, tell
from gpcore.shipped import SHIPPED

if TYPE_CHECKING:
    from gpcore.study.results.rerun import Rerun

# What a user edits. The rules stay in the package, so that they always match its code.
_COPIED = (
    "config/**/*.yaml",
    "workflow/profiles/*/*.yaml",
    "dvc.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
)
_SNAKEFILE = '''\
"""Runs the study named in config/config.yaml, by the rules of the installed gpcore."""

from gpcore.shipped import SHIPPED


include: SHIPPED / "Snakefile"


rule study:
    """The same as `all`, which as an included rule cannot be the default."""
    default_target: True
    localrule: True
    input:
        rules.all.input,
'''


class _Folder(StrEnum):
    prepared = "prepared"
    runs = "runs"


def register(app: typer.Typer) -> None:
    for command in (init, rerun, prune, keys):
        app.command(rich_help_panel="Studies")(command)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
) -> None:
    """Make a folder in which `snakemake` and `dvc repro` run studies. Overwrites nothing."""
    _require_pipeline()
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Name a folder, new or not.")
    files = {
        folder / file.relative_to(SHIPPED): file.read_bytes()
        for pattern in _COPIED
        for file in sorted(SHIPPED.glob(pattern))
    }
    files[folder / "Snakefile"] = _SNAKEFILE.encode()
    for path, content in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
        elif path.read_bytes() != content:
            note(f"kept your {path}, which differs from gpcore's.")
    _provide_repository(folder)
    tell(f"The study folder is ready. Choose a study in {folder / 'config/config.yaml'}, then:")
    tell(f"  cd {shlex.quote(str(folder))} && snakemake --cores 32")


def rerun(
    run_id: Annotated[str | None, typer.Argument(help="From reports/STUDY/runs.parquet.")] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --method, in place of a run's id.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="A method, or one variant of it.")
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or its folder of results, if several match.")
    ] = None,
) -> None:
    """Repeat one run, or a method's runs on a data set. Fails if they differ from their record."""
    _require_pipeline()
    from gpcore.study.results.rerun import rerun, rerun_score

    if run_id and not (dataset or method):
        result = rerun(run_id, study)
        repeated = result.runs[0].repeated
        shown = ("dataset", "variant", "split", "run", "seed", "test_error", "formula", "failure")
        print(aligned((key, str(repeated[key])) for key in shown if repeated[key] is not None))
    elif dataset and method and not run_id:
        result = rerun_score(dataset, method, study)
        print(aligned(_scores(result)))
    else:
        raise ValueError("give a run's id, or else both --dataset and --method.")
    if not result.unchanged:
        note("the code, a package or the data has changed since the study was recorded.")
    if differing := [run for run in result.runs if run.differences]:
        recorded, repeated, columns = differing[0]
        rows = [(key, str(recorded[key]), str(repeated[key])) for key in columns]
        raise ValueError(
            f"{len(differing)} of {len(result.runs)} differ from the record in the study "
            f"{result.study}, first split {recorded['split']}, run {recorded['run']}:\n"
            + aligned([("", "recorded", "now"), *rows])
        )
    each = f", in each of {len(result.runs)} runs" * (len(result.runs) > 1)
    tell(f"The same as its record in the study {result.study}{each}.")


def _scores(result: "Rerun") -> Iterator[tuple[str, ...]]:
    """Rows of the scores that the report's tables show, from the record and from the new runs."""
    import pandas as pd

    from gpcore.report.results import score_of

    was, now = (pd.DataFrame([run[side] for run in result.runs]) for side in (0, 1))
    # A tuned method has one variant a split, and an untuned sweep has a score for each.
    is_sweep = was.groupby("split")["variant"].nunique().max() > 1
    yield "", "score", "recorded", "now"
    for name, rows in was.groupby("variant" if is_sweep else "method", sort=False).groups.items():
        for metric in dict.fromkeys([*result.metrics, "n_nodes", "fit_seconds"]):
            scores = (score_of(t.loc[rows].astype({metric: float}), metric) for t in (was, now))
            yield str(name), metric, *(f"{score:.6g}" for score in scores)


def prune(
    delete: Annotated[bool, typer.Option("--delete", help="Delete what is listed.")] = False,
) -> None:
    """List the old results under data/ that no study of this folder uses any more."""
    _require_pipeline()
    from rich.filesize import decimal

    from gpcore.pipeline.prune import prune

    stale = prune(preview=not delete)
    if not stale:
        tell("Nothing under data/ is stale.")
        return
    print(aligned((str(path), decimal(size)) for path, size in stale.items()))
    total = decimal(sum(stale.values()))
    tell(f"Deleted {total}." if delete else f"`gpcore prune --delete` would free {total}.")


def keys(
    check: Annotated[bool, typer.Option("--check", help="Only fail if they have changed.")] = False,
    summed: Annotated[
        _Folder | None,
        typer.Option("--sum", help="Only write a checksum of that folder."),
    ] = None,
    behind: Annotated[
        bool, typer.Option("--behind", help="Only say which studies in dvc.lock are out of date.")
    ] = False,
) -> None:
    """Write down what decides each stage of the chosen study. `dvc repro` calls this."""
    _require_pipeline()
    from gpcore.pipeline.stages import keep_outputs, stages_behind, write_checksum, write_keys

    if behind:
        for name, stages in stages_behind().items():
            tell(
                f"{name} is behind, from its {stages[0]} stage on."
                if stages
                else f"{name} is up to date."
            )
    elif summed:
        write_checksum(summed)
    else:
        keep_outputs()
        write_keys(check)


def _require_pipeline() -> None:
    if missing := [name for name in ("snakemake", "dvc", "pooch") if not find_spec(name)]:
        raise ValueError(
            f"studies need {', '.join(missing)}. Install gpcore again with its pipeline extra: "
            'in a clone, pip install ".[pipeline]".'
        )


def _provide_repository(folder: Path) -> None:
    """DVC works only inside a git repository."""
    if not shutil.which("git"):
        note(f"for `dvc repro`, install git and run `git init` in {folder}.")
    elif subprocess.run(["git", "rev-parse"], cwd=folder, capture_output=True).returncode:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
