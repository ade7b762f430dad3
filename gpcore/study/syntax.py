"""What a user's Python file says, read without running it: a hash and its imports.

Comments, docstrings, layout and the version of Python do not count.
"""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import util
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.study.errors import StudyError


class Syntax(NamedTuple):
    digest: str
    imports: list[str]  # each a module, or a name in one


@cache
def read_syntax(module: str, source: Path) -> Syntax:
    try:
        tree = ast.parse(source.read_bytes())
    except SyntaxError as error:
        raise StudyError(f"Correct line {error.lineno} of {source}: {error.msg}.") from None
    package = module if source.name == "__init__.py" else module.rpartition(".")[0]
    return Syntax(hashlib.sha256(_spell(tree).encode()).hexdigest(), list(_imports(tree, package)))


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import in a file of no known package
                module = util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _spell(node: Any) -> str:
    """Like `ast.dump`, whose text changes with Python's version as nodes gain empty fields."""
    if isinstance(node, list):
        return f"[{','.join(_spell(item) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):  # some versions pad an f-string with empty text
        parts = [part for part in node.values if getattr(part, "value", None) != ""]
        return f"f{_spell(parts)}"
    fields = ((name, _spell(value)) for name, value in ast.iter_fields(node) if value is not None)
    return f"{type(node).__name__}({','.join(f'{n}={text}' for n, text in fields if text != '[]')})"


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
