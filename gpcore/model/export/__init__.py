"""A model as text: simplified for reading, or exact for running elsewhere."""

from importlib import import_module

from gpcore.model.export.text import describe
from gpcore.model.formula import Model

__all__ = ["FORMATS", "describe", "export"]

# Each is a module of this package with a `write(model)`, imported on first use.
FORMATS = ("text", "sympy", "latex", "python", "sql", "c", "excel")


def export(model: Model, format: str, *, table: str | None = None) -> str:
    """The model in one of `FORMATS`. `table` is the table that the SQL reads."""
    if format not in FORMATS:
        raise ValueError(f"unknown export format {format!r}; choose from {', '.join(FORMATS)}")
    if table is not None and format != "sql":
        raise ValueError(f"a table name applies to the sql export, not to {format}")
    options = {} if table is None else {"table": table}
    return import_module(f"{__name__}.{format}").write(model, **options)
