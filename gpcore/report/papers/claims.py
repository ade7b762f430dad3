"""The verdict that a study's results give on a paper's claim. docs/reports.md states the rule."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from gpcore.report.document import Number, TableCell, Tabular, signed
from gpcore.report.results import Results
from gpcore.report.statistics import Difference

SUPPORTED, CONTRADICTED, NOT_DECIDED = "supported", "contradicted", "not decided by these runs"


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
    as_published: float = math.nan  # the effect in our runs, under the paper's protocol
    printed: float = math.nan  # the effect in the paper
    bar: float = 0
    below: bool = False
    cell: Callable[[float], Number] = signed
    place: str = ""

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


def claims_table(results: Results, name: str, claims: Sequence[Claim], protocol: str) -> Tabular:
    """`protocol` heads the column of the effects as the paper would have measured them."""
    rows: list[list[TableCell]] = []
    for claim in claims:
        words = paper(name)["claims"][claim.key]
        side = "below" if claim.below else "above"
        rows.append(
            [
                f"{words['statement'].format(place=claim.place)} (Section {words['section']})",
                claim.verdict(results),
                words["measure"],
                f"{side} {claim.cell(claim.bar) if claim.bar else 0}",
                *map(claim.cell, (*claim.effect[:3], claim.as_published, claim.printed)),
            ]
        )
    header = ["Claim", "Verdict", "Effect", "Needs", "Ours", "95% from", "95% to", protocol]
    return Tabular(f"{name}_claims", [*header, "In the paper"], rows)
