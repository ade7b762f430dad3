"""Orders the vicinal-risk section, and words its findings."""

from typing import Any

import numpy as np

from gpcore.report.claims import claims_table, paper, verdicts_in_words
from gpcore.report.document import Figure, Heading, Section, counted, p_is, rate, signed
from gpcore.report.plotting import GREY, finish, label_axes, legend, look, panels, short
from gpcore.report.results import Results
from gpcore.report.statistics import FEWEST_FOR_WILCOXON, wilcoxon
from gpcore.report.vicinal import experiments, tables, verdicts
from gpcore.report.vicinal.protocols import (
    BEST_ON_TEST,
    LOWEST_RISK,
    WITHIN_ONE_ERROR,
    Protocols,
)
from gpcore.report.vicinal.speed_ups import speed_up_costs

_METHOD = (
    "Genetic programming evolves a formula, and a threshold on its output gives the class. "
    "Empirical risk minimisation (ERM) scores a formula by its errors on the training rows. "
    "Vicinal risk minimisation (VRM) scores it on noisy copies of those rows, so that a boundary "
    "is penalised for passing close to them; σ² is the variance of the noise, after each "
    "attribute is scaled to unit variance. A run returns a front: the best formula found at each "
    "size. Errors here are medians over a split's runs, averaged over the splits."
)
_PROTOCOLS = (
    "The paper's protocol favours VRM in three ways. It chooses σ² by test error, which gives VRM "
    "several tries and ERM one. Its Table 4 picks from the front by test error too. And its "
    "Wilcoxon test treats splits as independent, though they share rows. The sound protocol "
    "chooses σ² by cross-validation inside each training half, picks from the front without the "
    "test half, and uses Nadeau and Bengio's corrected t-test with Holm's correction over the data "
    "sets. That test is cautious: a difference that it does not confirm may still be real."
)


def vicinal_section(results: Results, roles: dict[str, Any]) -> Section | None:
    protocols = Protocols(results, roles["erm"], roles["vrm"])
    if not protocols.datasets:
        return None
    extras = []
    if stages := [name for name in roles.get("stages", []) if results.contenders_of(name)]:
        extras.append(experiments.correlation(results, stages))
    if results.contenders_of(roles.get("fine_sweep", "")):
        extras.append(experiments.fine_sweep(results, roles["fine_sweep"]))
    duels = protocols.sound[LOWEST_RISK]
    if shown := {name: duels[name] for name in roles.get("histograms", []) if name in duels}:
        extras.append(([experiments.histograms(results, shown)], []))
    claims = verdicts.table_claims(protocols) + [claim for _, some in extras for claim in some]
    figures = [figure for some, _ in extras for figure in some]
    costs, cost_blocks = speed_up_costs(results, roles["vrm"], roles.get("speed_ups", []))
    blocks = [
        f"This section repeats the experiments of {paper('vicinal')['citation']}. {_METHOD}",
        _PROTOCOLS,
        claims_table("vicinal_claims", claims),
        _gain_figure(results, protocols),
        Heading("Under the paper's protocol"),
        "A generated problem is a different draw from the paper's, and a small one, so its errors "
        "cannot be expected to match.",
        tables.shape_table(results, protocols),
        *(
            table(results, protocols, rule)
            for table in (tables.error_table, tables.wilcoxon_table)
            for rule in (LOWEST_RISK, BEST_ON_TEST)
        ),
        Heading("Under the sound protocol"),
        tables.sound_table(results, protocols, LOWEST_RISK),
        tables.sound_table(results, protocols, WITHIN_ONE_ERROR),
        tables.fresh_table(results, protocols),
        Heading("How the two risks behave") if figures else None,
        *figures,
        *cost_blocks,
    ]
    findings = [*_headlines(protocols), *_against_paper(results, protocols), *_on_fresh(protocols)]
    findings += [*verdicts_in_words(claims), *costs]
    return Section("Vicinal against empirical risk", list(filter(None, blocks)), findings)


def _headlines(protocols: Protocols) -> list[str]:
    sentences = []
    theirs, sound = protocols.as_published[LOWEST_RISK], protocols.sound[LOWEST_RISK]
    for duels, outcomes, opening, test in (
        (
            sound,
            verdicts.significant_by_corrected_t(sound),
            "With the noise's variance σ² chosen by cross-validation, training on noisy copies of "
            "the rows (VRM) gives a lower test error than plain training (ERM)",
            "the corrected t-test with Holm's correction",
        ),
        (
            theirs,
            verdicts.significant_by_wilcoxon(theirs),
            "With σ² chosen by test error, as in the paper, VRM's is the lower",
            "the paper's Wilcoxon test",
        ),
    ):
        erm, vrm = np.mean([duel.errors() for duel in duels.values()], axis=0)
        gains = [duel.gain for duel in duels.values()]
        lower = verdicts.lower_on(gains)
        if len(gains) >= FEWEST_FOR_WILCOXON:
            lower += f" (Wilcoxon's test over the data sets: {p_is(wilcoxon(gains).p)})"
        tested = (
            "There are too few splits to judge single data sets."
            if np.isnan(outcomes).all()
            else f"Within single data sets, by {test}, VRM is significantly better on "
            f"{outcomes.count(1)} and worse on {outcomes.count(-1)}."
        )
        means = f"The mean error is {rate(vrm)} for VRM and {rate(erm)} for ERM."
        sentences.append(f"{opening} on {lower}. {means} {tested}")
    return sentences


def _against_paper(results: Results, protocols: Protocols) -> list[str]:
    gaps = {}
    for name, duel in protocols.swept[LOWEST_RISK].items():
        theirs = tables.published(name, LOWEST_RISK)
        gap = np.subtract(duel.at(theirs["sigma2"]).errors(), [theirs["erm"], theirs["vrm"]])
        generated = duel.erm["fresh_error"].notna().any()  # and so not the paper's rows
        if np.isfinite(gap).all() and not generated:
            gaps[name] = gap
    if not gaps:
        return []
    erm, vrm = np.mean(list(gaps.values()), axis=0)
    furthest = max(gaps, key=lambda name: np.abs(gaps[name]).max())
    return [
        f"At the paper's σ², our errors less those of its Table 3 average {signed(erm)} for ERM "
        f"and {signed(vrm)} for VRM over {counted(len(gaps), 'real data set')}. The widest gap is "
        f"{signed(max(gaps[furthest], key=abs))}, on {results.title(furthest)}."
    ]


def _on_fresh(protocols: Protocols) -> list[str]:
    errors = np.array(
        [
            [
                duel.errors()[1],
                duel.errors("fresh_error")[1],
                *protocols.sound[LOWEST_RISK][name].errors("fresh_error")[::-1],
            ]
            for name, duel in protocols.sound[BEST_ON_TEST].items()
        ]
    )
    errors = errors[np.isfinite(errors).all(axis=1)]
    if len(errors) == 0:
        return []
    seen, true, vrm, erm = map(rate, errors.mean(axis=0))
    return [
        f"On {counted(len(errors), 'generated problem')}, the VRM model picked by test error, as "
        f"in the paper's Table 4, scores {seen} on the test half and {true} on fresh rows. On "
        f"those rows the lowest-risk model scores {vrm} with VRM and {erm} with ERM."
    ]


def _gain_figure(results: Results, protocols: Protocols) -> Figure:
    names = protocols.datasets
    canvas, (axes,) = panels([""], height=0.7 + 0.28 * len(names))
    canvas.set_figwidth(7.5)
    rows = np.arange(len(names))
    theirs = [tables.published(name, LOWEST_RISK) for name in names]
    ours = [duel.gain for duel in protocols.as_published[LOWEST_RISK].values()]
    gain, low, high, _ = np.transpose(
        [duel.corrected_t() for duel in protocols.sound[LOWEST_RISK].values()]
    )
    series = {
        "ours, sound protocol": (gain, 0.2),
        "ours, paper's protocol": (ours, 0),
        "the paper": ([row["erm"] - row["vrm"] for row in theirs], -0.2),
    }
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows + 0.2, low, high, color=look(0)["color"], linewidth=1)
    handles = {
        label: axes.plot(values, rows + offset, linestyle="", **look(index))[0]
        for index, (label, (values, offset)) in enumerate(series.items())
    }
    axes.set_yticks(rows, [short(results.title(name)) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    legend(canvas, handles)
    label_axes(canvas, "test error of ERM less that of VRM")
    caption = (
        "What VRM gains on each data set; right of zero, it is the better. Lines are the corrected "
        "t-test's 95% intervals."
    )
    return finish(canvas, "vicinal_gain", caption)
