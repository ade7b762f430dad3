"""A model as text: simplified for reading, or exact for running elsewhere."""

from collections.abc import Sequence
from importlib import import_module

from gpcore.model.export.text import describe
from gpcore.model.formula import Model

__all__ = ["FORMATS", "describe", "export"]

# Each is a module of this package with a `write(model)`, imported on first use.
FORMATS = ("text", "sympy", "latex", "python", "sql", "c", "excel")


def export(
    model: Model, format: str, *, table: str | None = None, header: Sequence[str] | None = None
) -> str:
    """The model in one of `FORMATS`.

    `table` is the table that "sql" reads. `header` names the columns of the sheet for "excel".
    """
    if format not in FORMATS:
        raise ValueError(f"Unknown export format {format!r}. Choose from {', '.join(FORMATS)}.")
    options = {}
    for name, value, owner in (("table", table, "sql"), ("header", header, "excel")):
        if value is not None:
            if format != owner:
                raise ValueError(f"A {name} applies to the {owner} export, not to {format}.")
            options[name] = value
    return import_module(f"{__name__}.{format}").write(model, **options)
