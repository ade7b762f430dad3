"""`gpcore compile`, for an image or a shared install."""

from typing import Annotated

import typer

from gpcore.cli.terminal import tell


def compile_ahead(
    estimators: Annotated[
        list[str] | None,
        typer.Argument(help="Class names, such as GPClassifier.", show_default="all"),
    ] = None,
) -> None:
    """Compile for this CPU now, so that no fit has to, even where it cannot write."""
    from gpcore.engine.code_cache import losses
    from gpcore.estimators.compiling import compile_kernels

    compile_kernels(estimators or None)
    if losses:
        raise ValueError(f"the compiled code was not kept: {losses[-1]}.")
    tell("The compiled code is ready.")
