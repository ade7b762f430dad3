"""A method's own environment: a conda file, which Snakemake deploys, or the path of a Python."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import digest, file_checksum

_LISTING = """
import json, platform
from importlib import metadata
found = {str(d.metadata["Name"]): d.version for d in reversed(list(metadata.distributions()))}
print(json.dumps(dict(sorted(found.items()), python=platform.python_version())))
"""
_INSTALLERS = ("pip", "setuptools", "uv", "wheel")  # which decide no result


def is_conda(environment: str | None) -> bool:
    return str(environment).endswith((".yaml", ".yml"))


def environment_key(environment: str) -> str:
    """Of a conda file with its pins and script, or of all that is installed for a Python."""
    if not is_conda(environment):
        return digest(installed(environment))
    file = Path(environment)
    if not file.is_file():
        raise StudyError(f"There is no conda file {file}.")
    beside = sorted(file.parent.glob(f"{file.stem}.*.pin.txt"))
    beside += filter(Path.is_file, [file.with_suffix(".post-deploy.sh")])
    return digest([file_checksum(own) for own in (file, *beside)])


def find_python(environment: str) -> str:
    """Snakemake activates a conda environment for its jobs, and keeps its file beside it."""
    if not is_conda(environment):
        return environment
    active = Path(os.environ.get("CONDA_PREFIX", "") + ".yaml")
    for copy in (active, *Path(".snakemake", "conda").glob("*.yaml")):
        made = copy.with_suffix("")
        if copy.is_file() and copy.read_bytes() == Path(environment).read_bytes() and made.is_dir():
            if not (made / "bin" / "python").exists():
                raise StudyError(f"Add python to the dependencies in {environment}.")
            return str(made / "bin" / "python")
    raise StudyError(
        f"The environment of {environment} has not been made here. For its study, call "
        "`snakemake --cores 1 --conda-create-envs-only --forcerun evolve`."
    )


def variables(python: str) -> dict[str, str]:
    """For that Python: its own programs come first, and it sees none of gpcore's packages."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    return inherited | {
        "PATH": os.pathsep.join([str(Path(python).absolute().parent), *os.get_exec_path()])
    }


@cache
def installed(python: str) -> dict[str, str]:
    """The versions of that Python and its packages."""
    try:
        command = [str(Path(python).absolute()), "-c", _LISTING]
        done = subprocess.run(command, capture_output=True, check=True, env=variables(python))
        versions = json.loads(done.stdout.splitlines()[-1])
    except (OSError, ValueError, IndexError, subprocess.CalledProcessError) as error:
        cause = f" ({error.strerror})" if isinstance(error, OSError) else ""
        raise StudyError(
            f"The environment {python} is neither a conda file (.yaml) nor a Python of version 3.8 "
            f"or newer that runs here{cause}."
        ) from None
    return {name: version for name, version in versions.items() if name not in _INSTALLERS}
