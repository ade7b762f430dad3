"""The paper's claims, measured on each of its own data sets."""

from collections.abc import Callable, Iterator

import numpy as np

from gpcore.report.document import amount, percent
from gpcore.report.papers.claims import Claim, least_effect, paper
from gpcore.report.papers.coevolution.cast import NEAR_CHANCE, PAPER_SUBSETS, Cast, table_3
from gpcore.report.statistics import Difference, bootstrap_medians, proportion

MATCHING = 0.01  # our own convention: the paper gives no margin
_RARELY = 0.25  # the paper's evidence is a first quartile well above chance
_FEWEST_TO_RESAMPLE = 10  # runs, below which a bootstrap interval is too narrow


def coevolution_claims(cast: Cast, filed: Cast) -> list[Claim]:
    """`filed` has the same roles with the rows in the file's order, where the study ran them."""
    names = [name for name in cast.datasets if name in paper("coevolution")["datasets"]]
    return [
        *(claim for name in names for claim in _score_claims(cast, name)),
        *_speed_claims(cast, names),
        *(claim for name in names for claim in _degeneracy_claims(cast, filed, name)),
    ]


def _lead(cast: Cast, dataset: str, rivals: list[str]) -> Difference:
    family = cast.tests(*(("pgpc", rival) for rival in rivals))
    lead = least_effect(one.difference for one in family if one.dataset == dataset)
    return _if_enough(lead, cast, [dataset], rivals)


def _if_enough(effect: Difference, cast: Cast, names: list[str], rivals: list[str]) -> Difference:
    fewest = min(len(cast.runs(name, role)) for name in names for role in ("pgpc", *rivals))
    return effect if fewest >= _FEWEST_TO_RESAMPLE else Difference(effect.estimate)


def _score_claims(cast: Cast, dataset: str) -> Iterator[Claim]:
    against_regular = "matches" if dataset in paper("coevolution")["matched"] else "betters"
    for key, rivals in ((against_regular, ["regular"]), ("subsets", [*PAPER_SUBSETS])):
        if cast.has(dataset, *rivals):
            yield Claim(
                key,
                [cast.methods[role] for role in ("pgpc", *rivals)],
                _lead(cast, dataset, rivals),
                table_3(dataset, "pgpc") - max(table_3(dataset, rival) for rival in rivals),
                bar=-MATCHING if key == "matches" else 0,
                place=cast.results.title(dataset),
            )


def _speed_claims(cast: Cast, datasets: list[str]) -> Iterator[Claim]:
    roles = "regular", "pgpc"
    names = [name for name in datasets if cast.has(name, "regular")]
    names.sort(key=lambda name: cast.runs(name, "pgpc")["n_train"].max())
    cases: list[tuple[str, list[str], Callable[..., float]]]
    cases = [("faster", [name], np.divide) for name in names]
    if len(names) == 2:
        cases.append(("grows", names, lambda a, b, c, d: (c / d) / (a / b)))
    for key, places, contrast in cases:
        cells = [(name, role) for name in places for role in roles]
        effect = bootstrap_medians(contrast, *(cast.runs(*cell)["fit_seconds"] for cell in cells))
        yield Claim(
            key,
            [cast.methods[role] for role in roles],
            _if_enough(effect, cast, places, ["regular"]),
            contrast(*(table_3(*cell, "seconds") for cell in cells)),
            bar=1,
            cell=amount,
            place=cast.results.title(places[0]),
        )


def _degeneracy_claims(cast: Cast, filed: Cast, dataset: str) -> Iterator[Claim]:
    naive = [role for role in PAPER_SUBSETS if table_3(dataset, role) <= NEAR_CHANCE]
    for role in ("pgpc", *naive):
        # Cycling walks along the file, so on shuffled rows it is not the paper's method.
        judged = filed if role == "cycling" and cast.many_codings else cast
        if judged.has(dataset, role):
            yield Claim(
                "avoids" if role == "pgpc" else role,
                [judged.methods[role]],
                proportion(judged.near_chance(dataset, role)),
                bar=_RARELY if role == "pgpc" else 0.5,
                below=role == "pgpc",
                cell=percent,
                place=cast.results.title(dataset),
            )
