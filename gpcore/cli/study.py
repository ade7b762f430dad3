"""The commands for studies: `init`, `rerun`, `prune` and `keys`."""

import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from gpcore.cli.terminal import aligned, note, tell
from gpcore.shipped import SHIPPED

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
    run_id: Annotated[str, typer.Argument(help="From reports/STUDY/runs.parquet.")],
) -> None:
    """Repeat one run of a study and compare it with its record. Fails if they differ."""
    _require_pipeline()
    from gpcore.study.results.rerun import rerun

    result = rerun(run_id)
    recorded, repeated = result.recorded, result.repeated
    shown = ("dataset", "variant", "split", "run", "seed", "test_error", "formula")
    print(aligned((key, str(repeated[key])) for key in shown if repeated[key] is not None))
    if not result.unchanged:
        note("the code, a package or the data has changed since this run was recorded.")
    if result.differences:
        rows = [(key, str(recorded.get(key)), str(repeated[key])) for key in result.differences]
        table = aligned([("", "recorded", "now"), *rows])
        raise ValueError(f"the run differs from its record in the study {result.study}:\n{table}")
    tell(f"The same as its record in the study {result.study}.")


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
) -> None:
    """Write down what decides each stage of the chosen study. `dvc repro` calls this."""
    _require_pipeline()
    from gpcore.pipeline.stages import keep_outputs, write_keys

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
