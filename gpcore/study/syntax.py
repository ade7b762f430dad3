"""What a source file says, read without running it: a hash, its imports and its words.

Comments, docstrings, layout and the version of Python do not count.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import util
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.study.errors import StudyError

NOTES = Path(".snakemake", "gpcore")  # what gpcore can work out again
_WITH_PRIMITIVES = ("gpcore.engine.primitives", "gpcore.expression.definitions")


class Syntax(NamedTuple):
    digest: str
    imports: list[str]  # each a module, or a name in one
    words: list[str]  # in its string constants
    rows: dict[str, "Syntax"]  # of its table of primitives, which the rest leaves out


@cache
def read_syntax(module: str, source: Path) -> Syntax:
    """Where Snakemake has run, it is noted under a hash of the bytes, for every job to reuse."""
    content, reader = source.read_bytes(), Path(__file__).read_bytes()
    key = hashlib.sha256(f"{module} {source.name}".encode() + reader + content).hexdigest()
    note = NOTES / "syntax" / key
    with suppress(OSError, ValueError, TypeError):
        noted = Syntax(*json.loads(note.read_bytes()))
        return noted._replace(rows={name: Syntax(*row) for name, row in noted.rows.items()})
    syntax = _parse(module, source, content)
    if NOTES.parent.is_dir():
        with suppress(OSError):  # half a note is no JSON, and so counts as none
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(json.dumps(syntax), encoding="ascii")
    return syntax


def _parse(module: str, source: Path, content: bytes) -> Syntax:
    try:
        tree = ast.parse(content)
    except SyntaxError as error:
        raise StudyError(f"Correct line {error.lineno} of {source}: {error.msg}.") from None
    package = module if source.name == "__init__.py" else module.rpartition(".")[0]
    rows = _take_rows(tree) if module in _WITH_PRIMITIVES else {}
    return _summary(tree, list(_imports(tree, package)), rows)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _summary(tree: Any, imports: list[str], rows: dict[str, Syntax]) -> Syntax:
    texts: list[str] = []
    digest = hashlib.sha256(_spell(tree, texts).encode()).hexdigest()
    return Syntax(digest, imports, sorted(words(" ".join(texts))), rows)


def _take_rows(module: ast.Module) -> dict[str, Syntax]:
    """Empty each table at the top level of `module`, and give its rows by name."""
    rows = {}
    for statement in module.body:
        if isinstance(table := getattr(statement, "value", None), ast.Dict):
            for position, (key, value) in enumerate(zip(table.keys, table.values, strict=True)):
                assert isinstance(key, ast.Constant)
                rows[str(key.value)] = _summary([position, value], [], {})
            table.keys, table.values = [], []
        elif isinstance(table, ast.List):  # of definitions, such as "aq(a, b) = ..."
            for row in table.elts:
                rows[ast.literal_eval(row).partition("(")[0]] = _summary(row, [], {})
            table.elts = []
    return rows


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _spell(node: Any, texts: list[str]) -> str:
    """Like `ast.dump`, whose text changes with Python's version as nodes gain empty fields."""
    if isinstance(node, list):
        return f"[{','.join(_spell(item, texts) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.Constant):
        texts += [node.value] if isinstance(node.value, str) else []
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):  # some versions pad an f-string with empty text
        parts = [part for part in node.values if getattr(part, "value", None) != ""]
        return f"f{_spell(parts, texts)}"
    fields = ((n, _spell(value, texts)) for n, value in ast.iter_fields(node) if value is not None)
    return f"{type(node).__name__}({','.join(f'{n}={text}' for n, text in fields if text != '[]')})"


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
