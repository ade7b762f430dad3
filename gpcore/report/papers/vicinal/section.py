"""Gathers the facts of the vicinal-risk section, and draws its answer."""

from typing import Any

import numpy as np

from gpcore.report.document import Picture, Section
from gpcore.report.papers.claims import claims_table, is_judged, paper
from gpcore.report.papers.vicinal import tables
from gpcore.report.papers.vicinal.duels import LOWEST_RISK, Protocols, published_gain
from gpcore.report.papers.vicinal.experiments import FineSweep, Stages, histograms
from gpcore.report.papers.vicinal.speed_ups import speed_up_costs
from gpcore.report.papers.vicinal.verdicts import detectable, table_claims, typical_gain
from gpcore.report.plotting import GREY, Panels, look, name_rows
from gpcore.report.prose import worded
from gpcore.report.results import Results


def vicinal_section(results: Results, roles: dict[str, Any]) -> Section | None:
    protocols = Protocols(results, roles["erm"], roles["vrm"])
    if not protocols.datasets:
        return None
    ran = set(results.runs.loc[results.runs["run_id"].isin(results.fronts["run_id"]), "method"])
    staged = [name for name in roles.get("stages", []) if name in ran]
    stages = Stages(results, staged) if staged else None
    stages = stages if stages and len(stages.trees) else None
    sweep = FineSweep(results, roles["fine_sweep"]) if roles.get("fine_sweep") in ran else None
    claims = []
    if is_judged(results, "vicinal", roles):
        claims = table_claims(protocols)
        claims += [claim for each in (stages, sweep) if each for claim in each.claims()]
    duels = protocols.sound[LOWEST_RISK]
    piled = {name: duels[name] for name in roles.get("histograms", []) if name in duels}
    return worded(
        "papers/vicinal/section.j2",
        results,
        paper=paper("vicinal"),
        protocols=protocols,
        tables=tables,
        claims=claims_table(results, "vicinal", claims, "Paper's protocol"),
        gain=typical_gain(duels),
        flattered=typical_gain(protocols.as_published[LOWEST_RISK]),
        detectable=detectable(duels),
        gain_figure=_gain_figure(results, protocols),
        stages=stages,
        sweep=sweep,
        piled=piled,
        histograms=histograms(results, piled) if piled else None,
        costs=speed_up_costs(results, roles["vrm"], roles.get("speed_ups", [])),
        variants=speed_up_costs(
            results, roles["vrm"], roles.get("variants", []), "vicinal_variants"
        ),
    )


def _gain_figure(results: Results, protocols: Protocols) -> Picture:
    names = protocols.datasets
    panels = Panels([""], height=0.2 + 0.28 * len(names))
    (axes,), rows = panels.axes, np.arange(len(names))
    ours = [duel.gain for duel in protocols.as_published[LOWEST_RISK].values()]
    gain, low, high, _ = np.transpose(
        [duel.corrected_t() for duel in protocols.sound[LOWEST_RISK].values()]
    )
    series = {
        "ours, sound protocol": (gain, 0.2),
        "ours, paper's protocol": (ours, 0),
        "the paper": ([published_gain(name) for name in names], -0.2),
    }
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows + 0.2, low, high, color=look(0)["color"], linewidth=1)
    for index, (label, (values, offset)) in enumerate(series.items()):
        (panels.handles[label],) = axes.plot(values, rows + offset, linestyle="", **look(index))
    name_rows(axes, [results.title(name) for name in names])
    return panels.picture("vicinal_gain", "test error of ERM less that of VRM")
