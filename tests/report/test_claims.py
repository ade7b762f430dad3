import pytest

from gpcore.report import claims
from gpcore.report.claims import Claim, Evidence


@pytest.mark.parametrize(
    ("sound", "verdicts"),
    [
        (True, [claims.HOLDS, claims.SOUND_ONLY, claims.HOLDS]),
        (False, [claims.PAPER_ONLY, claims.FAILS, claims.FAILS]),
        (None, [claims.UNCONFIRMED, claims.UNREFUTED, claims.UNDECIDED]),
    ],
)
def test_every_pair_of_outcomes_has_its_verdict(sound, verdicts):
    made = [
        Claim("c", Evidence(outcome, ""), Evidence(sound, "")) for outcome in (True, False, None)
    ]
    assert [claim.verdict for claim in made] == verdicts


def test_findings_group_the_claims_by_verdict():
    made = [
        Claim(name, Evidence(outcome, ""))
        for name, outcome in (("a", False), ("b", True), ("c", False))
    ]
    assert claims.verdicts_in_words(made) == [
        "Holds (1 of the paper's 3 claims): “b”.",
        "Does not hold (2 of the paper's 3 claims): “a” and “c”.",
    ]
