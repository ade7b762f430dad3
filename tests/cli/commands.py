"""Running the command in this process, or as a process of its own."""

import sys

from typer.testing import CliRunner

from gpcore.cli import app

COMMAND = [sys.executable, "-m", "gpcore"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*arguments):
    """The one-line message with which the command fails, having printed no result."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    message = result.stderr.splitlines()[-1]
    assert message.startswith("Error: ")
    return message
