"""What a paper printed and claimed, and the verdict that a study's results give on each claim."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gpcore.report.document import Table, counted, listed

HOLDS = "holds"
PAPER_ONLY = "holds only under the paper's protocol"
SOUND_ONLY = "holds only under the sound protocol"
UNCONFIRMED = "holds under the paper's protocol, but the sound one is undecided"
UNREFUTED = "fails under the paper's protocol, but the sound one is undecided"
FAILS = "does not hold"
UNDECIDED = "cannot be decided from these runs"
_VERDICTS = (HOLDS, PAPER_ONLY, SOUND_ONLY, UNCONFIRMED, UNREFUTED, FAILS, UNDECIDED)


@cache
def paper(name: str) -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("papers.yaml").read_text("utf-8"))[name]


class Evidence(NamedTuple):
    supports: bool | None  # None where the runs cannot tell
    text: str


class Claim(NamedTuple):
    statement: str
    as_published: Evidence
    sound: Evidence | None = None  # None where the protocol makes no difference

    @property
    def verdict(self) -> str:
        published, sound = self.as_published.supports, (self.sound or self.as_published).supports
        if sound is None:
            return UNDECIDED if published is None else UNCONFIRMED if published else UNREFUTED
        if sound:
            return HOLDS if published is None or published else SOUND_ONLY
        return PAPER_ONLY if published else FAILS


def every(outcomes: Iterable[bool | None]) -> bool | None:
    """False if any is false, else None if any is unknown."""
    seen = set(outcomes)
    return False if False in seen else None if None in seen else True


def claims_table(name: str, claims: Sequence[Claim]) -> Table:
    rows = [
        [
            claim.statement,
            claim.verdict,
            claim.as_published.text,
            claim.sound.text if claim.sound else "the same",
        ]
        for claim in claims
    ]
    header = ["Claim", "Verdict", "Under the paper's protocol", "Under the sound protocol"]
    caption = (
        "The paper's claims, judged on the data sets of this study. A test that finds no "
        "significant difference counts against a claim: the runs then do not show it, which is not "
        "to show its opposite."
    )
    return Table(name, caption, header, rows)


def verdicts_in_words(claims: Sequence[Claim]) -> list[str]:
    """A sentence for each kind of verdict."""
    sentences = []
    for verdict in _VERDICTS:
        if given := [f"“{claim.statement}”" for claim in claims if claim.verdict == verdict]:
            of_all = f"{len(given)} of the paper's {counted(len(claims), 'claim')}"
            sentences.append(f"{verdict[0].upper()}{verdict[1:]} ({of_all}): {listed(given)}.")
    return sentences
