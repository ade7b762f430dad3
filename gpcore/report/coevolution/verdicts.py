"""The paper's claims. Its protocol compares medians; the sound one adds tests and a control."""

from collections.abc import Callable, Sequence

from gpcore.report.claims import Claim, Evidence, every
from gpcore.report.coevolution.cast import NEAR_CHANCE, PAPER_SUBSETS, SCORE, Cast
from gpcore.report.comparison import Comparison
from gpcore.report.document import amount, listed, rate, share, signed
from gpcore.report.statistics import ALPHA

_MATCHING = 0.01  # the paper calls its gap of 0.009 on KDD99 a match
_MUCH_FASTER = 10
_RARELY = 0.1


def judge(cast: Cast, votes: Sequence[Comparison]) -> list[Claim]:
    claims = [*_score_claims(cast), *_speed_claims(cast), *_degeneracy_claims(cast)]
    if votes:
        claims.append(
            Claim(
                "The archive's learners divide the problem, so their vote beats the best of them",
                _medians(cast, votes, lambda gain: gain > 0),
                _significantly_better(cast, votes),
            )
        )
    return claims


def _where(cast: Cast, one: Comparison, family: Sequence[Comparison]) -> str:
    several = len({other.second for other in family}) > 1
    rival = f" against {cast.results.label(one.second)}" if several else ""
    return f"on {cast.results.title(one.dataset)}{rival}"


def _medians(cast: Cast, family: Sequence[Comparison], enough: Callable[[float], bool]) -> Evidence:
    text = listed(f"{signed(one.gain)} {_where(cast, one, family)}" for one in family)
    return Evidence(all(enough(one.gain) for one in family), f"median score {text}")


def _significantly_better(cast: Cast, family: Sequence[Comparison]) -> Evidence:
    places: dict[str, list[str]] = {}
    for one in family:
        places.setdefault(one.outcome, []).append(_where(cast, one, family))
    text = "; ".join(f"{listed(where)}: {outcome}" for outcome, where in places.items())
    return Evidence(every(map(_shown_better, family)), text)


def _shown_better(one: Comparison) -> bool | None:
    """A lead that only the correction for many tests leaves in doubt is not a refutation."""
    if one.better:
        return True
    return None if not one.tested or (one.gain > 0 and one.difference.p < ALPHA) else False


def _matches(one: Comparison) -> bool | None:
    if one.worse and one.gain < -_MATCHING:
        return False
    return True if one.difference.low > -_MATCHING else None


def _score_claims(cast: Cast) -> list[Claim]:
    claims = []
    if family := cast.between("pgpc", "regular"):
        text = "; ".join(one.told(cast.results.title(one.dataset)) for one in family)
        claims.append(
            Claim(
                f"PGPC matches, here within {_MATCHING}, or betters GP trained on every row",
                _medians(cast, family, lambda gain: gain > -_MATCHING),
                Evidence(
                    every(map(_matches, family)),
                    f"a match needs an interval above {signed(-_MATCHING)}: {text}",
                ),
            )
        )
    if family := cast.between("pgpc", *PAPER_SUBSETS):
        ahead = _medians(cast, family, lambda gain: gain > 0)
        statement = "PGPC beats the paper's other ways of choosing a subset"
        claims.append(Claim(statement, ahead, _significantly_better(cast, family)))
        if control := cast.between("pgpc", "balanced"):
            supports, text = _significantly_better(cast, control)
            claims.append(
                Claim(
                    "Coevolution is what makes the subset work",
                    Evidence(ahead.supports, "inferred from the row above, with no control"),
                    Evidence(supports, f"against a class-balanced random subset: {text}"),
                )
            )
    return claims


def _speed_claims(cast: Cast) -> list[Claim]:
    sizes = {
        name: cast.runs(name, "regular")["n_train"].max()
        for name in cast.datasets
        if len(cast.runs(name, "regular"))
    }
    names = sorted(sizes, key=lambda name: sizes[name])
    if not names:
        return []

    def evidence(column: str, what: str, test: Callable[[list[float]], bool]) -> Evidence:
        savings = [cast.saving(name, "pgpc", column) for name in names]
        text = listed(
            f"{amount(saving)} on {cast.results.title(name)}"
            for name, saving in zip(names, savings, strict=True)
        )
        return Evidence(test(savings), f"Regular's {what} over PGPC's: {text}")

    tests: dict[str, Callable[[list[float]], bool]] = {
        f"PGPC is far cheaper, here at least {_MUCH_FASTER} times, than training on every row": (
            lambda savings: min(savings) >= _MUCH_FASTER
        )
    }
    if len(set(sizes.values())) > 1:
        tests["The saving grows with the data"] = lambda savings: savings == sorted(set(savings))
    return [
        Claim(
            statement,
            evidence("fit_seconds", "time", test),
            evidence("rows_evaluated", "rows evaluated", test),
        )
        for statement, test in tests.items()
    ]


def _degeneracy_claims(cast: Cast) -> list[Claim]:
    def cases(role: str) -> list[tuple[str, float, float]]:
        return [
            (
                f"on {cast.results.title(name)}",
                cast.median(name, role),
                float((cast.runs(name, role)[SCORE] <= NEAR_CHANCE).mean()),
            )
            for name in cast.datasets
            if len(cast.runs(name, role))
        ]

    def medians(found: list[tuple[str, float, float]], *, useful: bool) -> Evidence:
        text = listed(f"{rate(median)} {where}" for where, median, _ in found)
        supports = all((median > NEAR_CHANCE) == useful for _, median, _ in found)
        return Evidence(supports, f"median score {text}; near chance is {NEAR_CHANCE} or less")

    ours = cases("pgpc")
    shares = listed(f"{share(part)} {where}" for where, _, part in ours)
    enough = all(len(cast.runs(name, "pgpc")) >= 1 / _RARELY for name in cast.datasets)
    rare = Evidence(
        all(part <= _RARELY for *_, part in ours) if enough else None,
        f"runs near chance, where {_RARELY:.0%} is allowed: {shares}",
    )
    claims = [
        Claim("PGPC avoids classifiers that are near chance", medians(ours, useful=True), rare)
    ]
    for role in ("random", "cycling"):
        if naive := cases(role):
            statement = f"{role.capitalize()} subsets usually give classifiers that are near chance"
            claims.append(Claim(statement, medians(naive, useful=False)))
    return claims
