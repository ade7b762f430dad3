"""The items of a study file that ask for independent replications."""

from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.settings.config import Config

KEYS = ("replications", "train_rows", "test_rows", "fresh_rows")
USUAL_TEST_ROWS = 2000  # of a replication; more would hardly narrow an interval
MOST_ROWS = 10_000_000  # of all the replications of a data set


def replicated(name: str, item: Config, study_file: Path) -> dict[str, Config]:
    """The design of each data set that an item stands for: one for each number of training rows.

    `name` is that of the item. The designs of one name cut a table into the same parts.
    """
    sizes = item["train_rows"] if isinstance(item["train_rows"], list) else [item["train_rows"]]
    design: Config = {"name": name, "from": item.get("from", name)}
    design |= {key: int(item[key]) for key in KEYS if key in item and key != "train_rows"}
    each = max(sizes) + design.get("test_rows", USUAL_TEST_ROWS) + design.get("fresh_rows", 0)
    if "from" in item and design["replications"] * each > MOST_ROWS:
        raise StudyError(
            f"The replications of {name!r} in {study_file} would hold over {MOST_ROWS:,} rows. "
            "Ask for fewer replications or fewer rows."
        )
    return {f"{name}-n{size}": design | {"train_rows": size} for size in map(int, sizes)}
