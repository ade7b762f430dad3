"""Puts the commit that is being built into the package, for studies to record."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NAME = "gpcore/COMMIT"


class CommitHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install has its checkout, and a source distribution has the file already.
        if version == "editable" or not Path(self.root, ".git").exists():
            return
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if done.returncode == 0:
            self._scratch = tempfile.TemporaryDirectory()
            file = Path(self._scratch.name, "COMMIT")
            file.write_text(done.stdout.strip())
            build_data["force_include"][str(file)] = NAME
