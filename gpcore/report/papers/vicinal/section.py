"""Gathers the facts of the vicinal-risk section. A part whose role or data is absent drops out."""

from typing import Any

from gpcore.report.document import Section
from gpcore.report.papers.claims import claims_table, is_judged, paper
from gpcore.report.papers.vicinal import verdicts
from gpcore.report.papers.vicinal.duels import find_duels, is_replicated, with_sigma2
from gpcore.report.papers.vicinal.experiments import FineSweep, histograms, stage_picture
from gpcore.report.papers.vicinal.replications import Replications, needed, problem_title
from gpcore.report.papers.vicinal.tables import Splits
from gpcore.report.papers.vicinal.variants import variant_table
from gpcore.report.prose import worded
from gpcore.report.results import Results


def vicinal_section(results: Results, roles: dict[str, Any]) -> Section | None:
    pair = [roles["erm"], roles["vrm"]]
    twins = [roles.get(f"replicated_{role}", roles[role]) for role in ("erm", "vrm")]
    duels = find_duels(results, *pair) | find_duels(results, *twins)
    if not duels:
        return None
    shared, apart = ({n: d for n, d in duels.items() if d.independent == i} for i in (False, True))
    splits = Splits(results, shared) if shared else None
    replications = Replications(results, apart) if apart else None
    stages, picking = roles.get("stages", []), roles.get("picking", [])
    replicated_stages = roles.get("replicated_stages", stages)
    staged = with_sigma2(results, replicated_stages)["dataset"].unique()
    savings, claims = verdicts.picking_savings(results, picking), []
    if splits and is_judged(results, "vicinal", roles):
        claims = verdicts.gain_claims(pair + twins, splits, replications)
        if savings:
            claims.append(verdicts.picking_claim(results, picking, savings["fresh_error"]))
        claims.append(verdicts.steadiness_claim(pair, splits))
        claims += verdicts.figure_claims(results, replicated_stages)
    swept = with_sigma2(results, [roles.get("fine_sweep", "")])
    piled = {name: duels[name].chosen() for name in roles.get("histograms", []) if name in duels}
    speed_ups, variants = (
        variant_table(results, [pair[1], twins[1]], roles.get(role, []), f"vicinal_{role}")
        for role in ("speed_ups", "variants")
    )
    return worded(
        "papers/vicinal/section.j2",
        results,
        paper=paper("vicinal"),
        splits=splits,
        replications=replications,
        claims=claims_table(results, "vicinal", claims),
        verdict={claim.key: claim.verdict(results) for claim in claims},
        savings=savings,
        picks=len(with_sigma2(results, picking).groupby(["dataset", "split"])),
        needed=needed,
        staged={problem_title(results, name) for name in staged if is_replicated(results, name)},
        stages=stage_picture(results, stages),
        sweep=FineSweep(results, swept) if len(swept) else None,
        piled=piled,
        histograms=histograms(results, piled) if piled else None,
        speed_ups=speed_ups,
        variants=variants,
    )
