"""The verdict that a study's results give on a paper's claim. docs/papers.md states the rule."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from gpcore.report.document import ABSENT, Number, TableCell, Tabular, signed
from gpcore.report.results import Results
from gpcore.report.statistics import Difference

SUPPORTED, CONTRADICTED, NOT_DECIDED = "supported", "contradicted", "not decided"


@cache
def paper(name: str) -> dict[str, Any]:
    return yaml.safe_load((Path(__file__).parent / name / "paper.yaml").read_text("utf-8"))


def is_judged(results: Results, name: str, roles: dict[str, Any]) -> bool:
    """Whether the study ran enough of the paper's own data sets to pass verdicts on it."""
    facts = paper(name)
    ran = set(results.datasets_of(roles[facts["role"]])) & set(facts["datasets"])
    return len(ran) >= facts["fewest_datasets"]


class Claim(NamedTuple):
    """That an effect lies above `bar`, or below it. `key` finds its words in paper.yaml."""

    key: str
    methods: Sequence[str]  # whose runs give the effect
    effect: Difference
    printed: float = math.nan  # the effect in the paper
    bar: float = 0
    below: bool = False
    cell: Callable[[float], Number] = signed
    place: str = ""  # goes into its words

    def verdict(self, results: Results) -> str:
        if results.failed["method"].isin(self.methods).any():
            return NOT_DECIDED
        if self.effect.low > self.bar:
            return CONTRADICTED if self.below else SUPPORTED
        if self.effect.high < self.bar:
            return SUPPORTED if self.below else CONTRADICTED
        return NOT_DECIDED


def least_effect(effects: Iterable[Difference]) -> Difference:
    """The least of several effects, for a claim that needs them all to be above its bar."""
    return Difference(*map(float, np.min([effect[:3] for effect in effects], axis=0)))


def claims_table(
    results: Results, name: str, claims: Sequence[Claim], literally: Sequence[Claim] = ()
) -> Tabular:
    """`literally` has the same claims under the paper's literal reading, where that was run."""
    literal = {(claim.key, claim.place): claim.verdict(results) for claim in literally}
    rows: list[list[TableCell]] = []
    for claim in claims:
        words = paper(name)["claims"][claim.key]
        statement, measure = (words[k].format(place=claim.place) for k in ("statement", "measure"))
        side = "below" if claim.below else "above"
        rows.append(
            [
                f"{statement} (§{words['section']})",
                claim.verdict(results),
                *[literal.get((claim.key, claim.place), ABSENT)] * bool(literal),
                measure,
                f"{side} {claim.cell(claim.bar) if claim.bar else 0}",
                *map(claim.cell, (*claim.effect[:3], claim.printed)),
            ]
        )
    header = ["Claim", "Verdict", *["Read literally"] * bool(literal), "Effect", "Needs"]
    return Tabular(f"{name}_claims", [*header, "Ours", "95% from", "95% to", "Paper"], rows)
