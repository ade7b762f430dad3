"""The catalogue: config/datasets.yaml as one `Entry` a data set.

The Snakefile imports this module, so it imports neither numpy nor pandas.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gpcore.shipped import SHIPPED

CATALOGUE = SHIPPED / "config" / "datasets.yaml"
# Every job reads the catalogue, and libyaml is ten times as fast, where PyYAML was built with it.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class RawFile:
    """A file as its publisher serves it. A mirror holds it under `name`."""

    name: str
    url: str
    sha256: str
    checksum_of: str = "bytes"  # or "decompressed", or "values"
    skip_lines: int = 0
    test: bool = False

    def __post_init__(self) -> None:
        if self.checksum_of not in ("bytes", "decompressed", "values"):
            raise ValueError("checksum_of must be bytes, decompressed or values")


@dataclass(frozen=True)
class Layout:
    """How the raw files of a data set become attributes and classes."""

    columns: list[str]
    label: str = "class"
    separator: str = ","  # " " is any run of spaces
    quote: str = '"'
    missing: str | None = None
    text: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    drop_incomplete: bool = False
    classes: dict[str, list[str | int]] = field(default_factory=dict)
    other_class: str | None = None

    def __post_init__(self) -> None:
        for name in (self.label, *self.text, *self.drop):
            if name not in self.columns:
                raise ValueError(f"{name!r} is not one of its columns")


@dataclass(frozen=True)
class Draw:
    """A draw from a problem in `generators.PROBLEMS`: so many rows of each class, from class 0."""

    problem: str
    seed: int
    rows: list[int]
    test_rows: list[int] | None = None


@dataclass(frozen=True)
class Entry:
    """A data set. Its rows come from `files` with a `layout`, a `sample`, or `scikit_learn`.

    A split trains on floor(`train_share` x rows) rows. A share of None means that the data set
    has test rows of its own. `positive` is None where there are more than two classes.
    `rows` only sizes jobs, before anything is downloaded.
    """

    name: str
    title: str
    credit: str
    rows: int = 1000
    positive: str | None = None
    train_share: float | None = 0.5
    files: tuple[RawFile, ...] = ()
    layout: Layout | None = None
    sample: Draw | None = None
    scikit_learn: str | None = None

    def __post_init__(self) -> None:
        sources = [source for source in (self.layout, self.sample, self.scikit_learn) if source]
        if len(sources) != 1 or bool(self.files) != bool(self.layout):
            raise ValueError("it needs one of: files with a layout, sample, scikit_learn")
        if self.train_share is not None and not 0 < self.train_share < 1:
            raise ValueError("split must be half, fixed, or a share between 0 and 1")
        has_test_rows = any(file.test for file in self.files) or bool(
            self.sample and self.sample.test_rows
        )
        if has_test_rows != (self.train_share is None):
            raise ValueError("`split: fixed` goes with a test file or test_rows, and they with it")

    def recipe(self) -> dict[str, Any]:
        """All that decides the rows and their splits, as JSON data: no titles and no addresses."""
        recipe = asdict(self)
        del recipe["name"], recipe["title"], recipe["credit"], recipe["rows"]
        for file in recipe["files"]:
            del file["url"]
        return recipe


def load_catalogue(path: Path = CATALOGUE) -> dict[str, Entry]:
    """Every data set of a catalogue file, by name."""
    entries = {}
    for name, keys in yaml.load(path.read_text(encoding="utf-8"), _LOADER).items():
        try:
            entries[name] = _entry(name, **keys)
        except (TypeError, ValueError) as error:
            reason = str(error).rpartition("__init__() ")[2].replace("keyword argument", "key")
            raise ValueError(f"Correct the data set {name!r} in {path}: {reason}.") from error
    return entries


def _entry(name: str, /, **keys: Any) -> Entry:
    split = keys.pop("split", "half")
    share = {"half": 0.5, "fixed": None}.get(split, split)
    if isinstance(share, str):
        raise ValueError("split must be half, fixed, or a share between 0 and 1")
    keys["files"] = tuple(RawFile(**file) for file in keys.get("files", ()))
    if "layout" in keys:
        keys["layout"] = Layout(**keys["layout"])
    if "sample" in keys:
        sample = keys["sample"] = Draw(**keys["sample"])
        keys["rows"] = sum(sample.rows) + sum(sample.test_rows or ())
    if keys.get("positive") is not None:
        keys["positive"] = str(keys["positive"])
    return Entry(name, train_share=share, **keys)
