"""The `gpcore` command. Each command imports its libraries when it runs, so help is instant."""

import gc
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gpcore import __version__
from gpcore.cli import check, compiling, fit, models, predict, study
from gpcore.cli.terminal import tell


class _Commands(TyperGroup):
    """Ends any command's failure with one message and no traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants. Python's last flush must not fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(0) from None
        except KeyboardInterrupt:
            tell("Interrupted.")
            raise typer.Exit(130) from None
        except (ValueError, OSError, MemoryError) as error:
            tell(_explain(error), "Error")
            raise typer.Exit(1) from None
        return result


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Use fewer rows, columns or --jobs."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gpcore {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Evolve a classifier that is a short formula, and run it anywhere.

    \b
    gpcore fit customers.xlsx --target churned -o model.json
    gpcore export model.json --format sql --table customers
    """


app.command()(fit.fit)
app.command()(predict.predict)
app.command()(check.check)
app.command()(models.show)
app.command()(models.export)
app.command("compile")(compiling.compile_ahead)
study.register(app)


def main() -> None:
    gc.set_threshold(50_000)  # imports and rows make many objects, and hardly any cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8 in any locale
    app(prog_name="gpcore")
