"""From training rows to the rules of least description length, and whether they rival the teacher.

1. For two classes, cover one with clauses. Also start from a count of conditions, and from
   the other class. For more classes, lay out grades of one quantity, and an ordered list.
2. Write the cheapest up with round bounds, and prune it step by step for the front.
3. Count each clause's rows in the whole table.
"""

import math

import numpy as np

from gpcore.model.rules import MAX_CLAUSES
from gpcore.search.forms.candidates import (
    Candidate,
    SearchResult,
    Work,
    best_constant,
    front_through,
    nothing_found,
)
from gpcore.search.forms.cuts import exact
from gpcore.search.forms.history import Watch
from gpcore.search.forms.settings import Problem
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Rule, with_clause
from gpcore.search.rules.counts import count_rule
from gpcore.search.rules.covering import Covering, PureCovering, Workshop
from gpcore.search.rules.effort import Effort
from gpcore.search.rules.evolution import QuantityBreeder
from gpcore.search.rules.lists import Labels, as_grades, grades, ordered_list
from gpcore.search.rules.quantities import Quantities
from gpcore.search.rules.splits import SplitFinder
from gpcore.search.rules.tallying import candidates, size_of
from gpcore.search.rules.writing import write_up
from gpcore.search.task import Proceed


def find_rules(
    problem: Problem, random: np.random.Generator, proceed: Proceed, watch: Watch
) -> SearchResult:
    """The best rules, and whether they rival the teacher.

    The search draws nothing at random, but for the order that the rows already have.
    """
    settings = problem.settings
    is_possible = "less" in settings.primitives and len(problem.teachers) <= MAX_CLAUSES
    if not settings.rules or settings.given or not is_possible:
        return nothing_found(problem.training, Work())
    return RuleSearch(problem, proceed, settings.is_restricted).run()


class RuleSearch:
    """If rules `are_asked_for`, it does not give up on a table that seems to follow none."""

    def __init__(self, problem: Problem, proceed: Proceed, are_asked_for: bool = False) -> None:
        self._problem, self._are_asked_for = problem, are_asked_for
        training, settings = problem.training, problem.settings
        ranked = np.argsort(-problem.evidence.max(axis=0), kind="stable")
        features = sorted(ranked[: tuning.MOST_FEATURES].tolist())
        self._quantities = quantities = Quantities(training, features, settings)
        self._labels = Labels(quantities, exact(training.targets * training.weights))
        self._constant, goal = best_constant(training), problem.held_out_loss
        self._explained = max(self._constant.loss(training) - goal, 0)
        signal = self._explained * min(self._explained / (goal + 1), 1)
        credit = min(signal / tuning.SIGNAL_PER_PARENT, tuning.FIRST_CREDIT)
        credit = settings.effort * (credit + tuning.ASKED_CREDIT * are_asked_for) * settings.breed
        is_patient = are_asked_for or (quantities.are_categories and self._explained > goal)
        self._effort = effort = Effort(
            quantities, credit, tuning.EDGE_CREDIT * settings.breed, is_patient, proceed
        )
        breeder = QuantityBreeder(quantities, effort, settings.definitions)
        self._workshop = Workshop(quantities, SplitFinder(quantities), breeder, effort, settings)

    def run(self) -> SearchResult:
        """The best rules with their front, or a constant if none pays."""
        labels, quantities, problem = self._labels, self._quantities, self._problem
        if self._effort.credit >= 1:
            quantities.keep_contrasts()
        goals = [math.inf if self._are_asked_for else t.held_out_loss for t in problem.teachers]
        is_pair = len(goals) == 1
        rule, label = self._two_classes(*goals) if is_pair else (self._many_classes(goals), 0)
        is_sharp = self._effort.is_sharp(rule)
        rule = as_grades(write_up(rule, labels, label), labels)
        while not self._workshop.has_room_for(rule, size_of(rule, quantities)):
            rule = _pruned(rule, labels)
        found = candidates([rule], label, quantities, problem) if rule else []
        wins = bool(found) and self._rivals_teacher(found[0], rule, is_sharp)
        if found and (wins or self._are_asked_for):
            found += self._shorter(rule, label)
        found.append(self._constant)
        work = Work(quantities.evaluations, quantities.rows_evaluated)
        return SearchResult(found[0], front_through(found[0], found), problem.training, work, wins)

    def _shorter(self, rule: Rule, label: int) -> list[Candidate]:
        """The rule, pruned step by step. Of those that predict alike, only the shortest stays."""
        chain = []
        while rule := _pruned(rule, self._labels):
            chain.append(rule)
        found = candidates(chain, label, self._quantities, self._problem)
        if len(self._problem.teachers) > 1:
            return found
        return list({own.scorers[0].rules[0].condition: own for own in found}.values())

    def _rivals_teacher(self, found: Candidate, rule: Rule, is_sharp: bool) -> bool:
        """Whether it is expected to lose no more on new rows, or leaves next to nothing."""
        quantities, problem = self._quantities, self._problem
        loss, goal = found.loss(problem.training), problem.held_out_loss
        price = quantities.price(rule) / min(quantities.parsimony, 1)
        most = tuning.MOST_ALLOWANCE * goal + tuning.FREE_ALLOWANCE
        bar = goal + min(tuning.ALLOWANCE * self._explained, most) - tuning.LEAD
        # Of many classes, an error counts twice: for the row's own class and for the other.
        times = min(len(problem.teachers), 2)
        is_flawless = loss < tuning.FLAWLESS_LOSS * (len(rule) + 1) * times
        is_short = price < tuning.FLAWLESS_PRICE * self._explained
        optimism = tuning.SHARP_OPTIMISM if is_sharp and times == 1 else tuning.OPTIMISM * times
        return (is_flawless and is_short) or loss + optimism * price < bar

    def _two_classes(self, goal: float) -> tuple[Rule, int]:
        """The cheapest rule from all starts, and the class that it speaks for."""
        labels, workshop, effort = self._labels, self._workshop, self._effort
        stated = int(self._problem.whole.labels.mean() <= tuning.MOST_STATED_SHARE)
        search, negated = (labels.covering(workshop, label) for label in (stated, 1 - stated))
        handicaps = {search: 0.0, negated: self._quantities.parsimony * tuning.OTHER_CLASS_PRICE}
        found: dict[tuple[Rule, int], float] = {}

        def finish(own: Covering, start: Rule) -> None:
            bar = min([goal, *found.values()])
            rule = own.cover(start, bar)
            if effort.is_promising(rule) and _is_in_reach(own, rule, bar):
                rule = own.polish(rule, bar)
            found[own.by_certainty(rule), own.label] = own.cost(rule) + handicaps[own]

        finish(search, ())
        count = count_rule(search, workshop)
        starts = [*(rule for rule, _ in found), count]
        if (
            min(map(search.cost, starts))
            > tuning.RIVAL_REACH * self._problem.rival + tuning.COUNT_REACH
        ):
            return search.by_certainty(min(starts, key=search.cost)), stated  # for the front
        if count and search.cost(count) < min(found.values()) + tuning.COUNT_REACH:
            finish(search, count)
        if any(effort.is_promising(rule) and _is_in_reach(search, rule, goal) for rule, _ in found):
            finish(negated, ())
        is_small = search.loss(()) < tuning.FEW_NATS
        if self._quantities.are_categories and effort.is_patient and is_small:
            for own in search, negated:
                finish(own, own.revise(PureCovering(own).cover((), math.inf), evolve=False))
        return min(found, key=found.__getitem__)

    def _many_classes(self, goals: list[float]) -> Rule:
        """Each class is first set against all the rest, which also finds the quantities."""
        labels, workshop = self._labels, self._workshop
        rules: dict[int, Rule] = {}
        excesses, prices = [], []  # the worst class may be what is left over, so it does not count
        for label, goal in enumerate(goals):
            search = labels.covering(workshop, label)
            rules[label] = search.cover((), goal)
            excesses.append(search.cost(rules[label]) - goal)
            prices.append(self._quantities.price(rules[label]))
            excess = sum(excesses) - max(excesses)
            foreseen = (sum(prices) - max(prices)) / max(label, 1) * (len(goals) - 1)
            is_long = foreseen > tuning.MOST_LIST_PRICE and excess > 0
            is_blunt = label and not any(map(self._effort.is_promising, rules.values()))
            if (is_long or is_blunt or excess > tuning.MOST_EXCESS) and not self._are_asked_for:
                return grades(labels, workshop, sum(goals))
        best = grades(labels, workshop, sum(goals))
        drafts = [(False, True)] if excess > 0 else []  # to see whether a list is in reach at all
        for by_yield, is_draft in [*drafts, (False, False), (True, False)]:
            listed = ordered_list(labels, workshop, rules, by_yield, is_draft)
            best = min(best, listed, key=labels.cost)
            if labels.cost(best) + labels.loss(best) > sum(goals) + tuning.LIST_REACH:
                break
        return best


def _is_in_reach(search: Covering, rule: Rule, goal: float) -> bool:
    """Less is in reach where the labels are noisy. A true rule then leads the teacher at once."""
    explained = search.loss(()) - goal
    clarity = min(explained / (goal + 1) / tuning.CLEAR_SIGNAL, 1)
    return goal == math.inf or search.loss(rule) <= goal + tuning.REACH * clarity * explained


def _pruned(rule: Rule, labels: Labels) -> Rule:
    """Without the clause or the condition that is missed least."""
    options = [with_clause(rule, place) for place in range(len(rule))]
    options += [
        with_clause(rule, place, *clause.given(slot, is_met).alternatives())
        for place, clause in enumerate(rule)
        for slot in range(len(clause.conditions))
        for is_met in (True, False)[: 2 - clause.is_all_of]
        if clause.given(slot, is_met).need > 0
    ]
    return min(options, key=labels.cost)
