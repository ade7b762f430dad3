"""Evolve laws for one class.

In a generation one parent breeds: by the small changes that screen best, by a further condition,
by being restated, and by a few large random changes. A child's constants are all tuned, and a
promising child is then pruned. A population that has gone the wrong way only patches its mistake,
so each is given up as soon as it stalls, and the next starts from another kind of expression.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle

import numpy as np

from gpcore.expression.tree import Node
from gpcore.search.laws import tuning
from gpcore.search.laws.fitting import FittedLaw, Fitter, Wrong
from gpcore.search.laws.mutation import Mutator, restatements
from gpcore.search.laws.pruning import shorter_trees, simpler_trees
from gpcore.search.laws.screening import Screen, is_marked
from gpcore.search.laws.shapes import Shape, normalise, shape, tunable

# Which donors may found each population in turn.
OPENINGS: dict[str, Callable[[Node], bool]] = {
    "products": lambda donor: donor.symbol == "log" and donor.size == 2,
    "sums": lambda donor: donor.size == 1,
    "pairs": lambda donor: donor.size > 2 and donor.symbol not in ("log", "sin", "cos"),
    "waves": lambda donor: donor.symbol in ("sin", "cos"),
    "sums in products": lambda donor: donor.symbol == "log" and donor.size > 2,
}


class LawPopulation:
    """Holds the best law of each shape."""

    def __init__(self, screen: Screen, mutator: Mutator, random: np.random.Generator) -> None:
        self._fitter, self._screen, self._mutator = screen.fitter, screen, mutator
        self._random = random
        self.laws: dict[Shape, FittedLaw] = {}
        self._tries: Counter[Shape] = Counter()
        self._broods: Counter[Shape] = Counter()

    @property
    def ranked(self) -> list[FittedLaw]:
        return sorted(self.laws.values(), key=lambda law: law.cost)

    def found(self, constant: FittedLaw, may_found: Callable[[Node], bool]) -> None:
        """Start with the donors of one kind that explain most on their own."""
        if donors := list(filter(may_found, self._mutator.donors(constant, constant))):
            children = self._screen.children(constant, constant.scores, donors)
            self._admit(children, tuning.FOUNDERS, constant, constant.scores)

    def join_conditions(self) -> None:
        """Add bounds to the best law with "and" or "or", for as long as each pays."""
        best = None
        while self.laws and self.ranked[0] is not best:
            self._admit_conditions(best := self.ranked[0])

    def _admit_conditions(self, parent: FittedLaw) -> None:
        """Such a child is far from its parent, so its fit starts from its own scores."""
        for tree in self._mutator.conditions(parent, self._fitter.softened(parent)):
            scores = self._fitter.values([tree])[0]
            self._admit([tree], 1, parent, self._fitter.softened(parent._replace(scores=scores)))

    def draw(self, constant: FittedLaw) -> None:
        """Fit random trees, which owe nothing to the population. For the ablation."""
        donors = self._mutator.donors(constant, constant)
        trees = (self._mutator.random_tree(donors) for _ in range(100))
        self._admit(trees, tuning.SCREENED + tuning.MUTANTS, constant, constant.scores)

    def breed(self, mates: list[FittedLaw]) -> None:
        """One generation. `mates` may give branches, as may the members."""
        self._fitter.algebra.forget()
        ranked = self.ranked[: tuning.BREEDERS]
        keys = [shape(law.tree) for law in ranked]
        rank = min(range(len(keys)), key=lambda at: at + tuning.FATIGUE * self._broods[keys[at]])
        parent, is_first = ranked[rank], not self._broods[keys[rank]]
        self._broods[keys[rank]] += 1
        mates = mates + ranked
        mate, scores = mates[self._random.integers(len(mates))], self._fitter.softened(parent)
        donors = self._mutator.donors(parent, mate)
        self._admit(self._screen.children(parent, scores, donors), tuning.SCREENED, parent, scores)
        if is_first:
            self._admit_conditions(parent)
        if self.ranked[0] is ranked[0]:  # small changes have failed
            if is_first:
                self._admit(self._mutator.plain_forms(parent), 2, parent, scores)
                self._admit(
                    restatements(parent, self._fitter.algebra), tuning.RESTATED, parent, scores
                )
                self._admit(shorter_trees(parent, self._fitter), tuning.SHORTENED, parent, scores)
            mutants = (
                self._mutator.mutant(parent, mate, donors) for _ in range(3 * tuning.MUTANTS)
            )
            self._admit(mutants, tuning.MUTANTS, parent, scores)

    def _normalised(self, tree: Node) -> Node:
        return normalise(tree, self._fitter.algebra)

    def _is_worth_a_fit(self, tree: Node, parent: FittedLaw) -> bool:
        """A shape gets another try from a parent that fits far better than it did."""
        key = shape(tree)
        known = self.laws.get(key)
        if known and known.loss < parent.loss + tuning.MARGIN:
            return False
        return self._tries[key] < tuning.MOST_TRIES and 0 < self._fitter.penalty(tree) < math.inf

    def _admit(
        self, trees: Iterable[Node], count: int, parent: FittedLaw, scores: np.ndarray
    ) -> None:
        """Fit the first `count` trees that are worth it."""
        bar, seen = parent.cost + tuning.MARGIN, set()
        wrong = max(parent.wrong[0], tuning.FIRST_WRONG), max(parent.wrong[1], tuning.FIRST_WRONG)
        for tree in map(self._normalised, trees):
            if (key := shape(tree)) not in seen and self._is_worth_a_fit(tree, parent):
                seen.add(key)
                child = self._fitted(tree, scores, wrong, bar)
                if child.cost < bar:
                    self._prune(child)
                if len(seen) == count:
                    return

    def _fitted(self, tree: Node, scores: np.ndarray, wrong: Wrong, bar: float) -> FittedLaw:
        law, key = self._fitter.fit(tree, scores, wrong, bar), shape(tree)
        self._tries[key] += 1
        if law.cost < min(bar, self.laws[key].cost if key in self.laws else math.inf):
            if not self._fitter.is_sound(law.tree) or not self._fitter.is_allowed(law):
                return law._replace(penalty=math.inf)
            self.laws[key] = law
        return law

    def _prune(self, law: FittedLaw) -> None:
        """A simpler law that costs less takes its place, so that the population stays varied."""
        tries = 0
        for tree in map(
            self._normalised, simpler_trees(law.tree, law.factor, self._fitter.algebra)
        ):
            if not 0 < self._fitter.penalty(tree) < law.penalty:
                continue
            simpler = known = self.laws.get(shape(tree))
            if self._is_worth_a_fit(tree, law):
                scores, tries = self._fitter.softened(law), tries + 1
                simpler = self._fitted(tree, scores, law.wrong, law.cost)
            if simpler and simpler.cost < law.cost:
                if self.laws.get(shape(law.tree)) is law:
                    del self.laws[shape(law.tree)]
                return None if simpler is known else self._prune(simpler)
            if tries == tuning.PRUNING_TRIES:
                return


def _openings(fitter: Fitter, random: np.random.Generator) -> Iterator[Callable[[Node], bool]]:
    """With defined primitives, every other population starts from a random half of their calls."""
    for opening in cycle(OPENINGS.values()):
        if fitter.limits.definitions:
            yield lambda donor: is_marked(donor) and random.random() < 0.5
        yield opening


def _is_out_of_reach(
    loss: float, teacher_loss: float, constant_loss: float, generation: int
) -> bool:
    """Whether the best law's loss is too far above the teacher's, after so many generations."""
    gap, explained = loss - teacher_loss, constant_loss - teacher_loss
    if generation <= (tuning.GRACE if gap < tuning.NEAR * explained else tuning.SHORT_GRACE):
        return False
    reach = min(tuning.REACH * teacher_loss, tuning.SHORTFALL * explained) / generation
    return gap > (reach if generation <= tuning.LAST_CHANCE else 0)


def _losing_patience(teacher_loss: float, constant_loss: float) -> float:
    """Less where the labels are noisy. A true law is then well ahead of the teacher, and soon."""
    clarity = (constant_loss - teacher_loss) / (teacher_loss + 1) / tuning.CLEAR_SIGNAL
    return max(tuning.PATIENCE, tuning.LOSING_PATIENCE * min(clarity, 1))


def evolve(
    fitter: Fitter,
    relevance: np.ndarray,
    generations: int,
    teacher_loss: float,
    random: np.random.Generator,
    proceed: Callable[[float, FittedLaw], bool],
    mate: bool = True,
) -> list[FittedLaw]:
    """All the laws that were met, by rising cost. Without `mate`, only random ones are tried.

    Stops early once two populations agree, when `teacher_loss` is out of reach, or when several in
    a row find nothing better. After each generation,
    `proceed` is given the share of the work done and the best law so far.
    """
    screen, mutator = Screen(fitter, random), Mutator(fitter, relevance, random)
    constant, openings = fitter.constant(), _openings(fitter, random)
    populations = [population := LawPopulation(screen, mutator, random)]
    with np.errstate(all="ignore"):
        if mate:  # rules of bounds alone are quickly tried, and bred from only if they look right
            population.found(constant, OPENINGS["sums"])
            population.join_conditions()
            if not population.laws or not population.ranked[0].loss < teacher_loss < math.inf:
                populations.append(population := LawPopulation(screen, mutator, random))
    champions: list[FittedLaw] = []  # of the populations that were given up
    least, stalled = math.inf, 0  # of this population
    record, since_record = math.inf, 0  # and of all
    for generation in range(1, generations + 1):
        with np.errstate(all="ignore"):
            if not mate:
                population.draw(constant)
            elif population.laws:
                population.breed(champions)
            else:
                population.found(constant, next(openings))
        best = (population.ranked or [constant])[0]
        least, stalled = (
            (best.cost, 0) if best.cost < least - tuning.LEAST_GAIN else (least, stalled + 1)
        )
        leader = min([best, *champions], key=lambda law: law.cost)
        nearest = min(map(fitter.expected_loss, [best, *champions]))
        is_record = leader.cost < record - tuning.LEAST_GAIN
        record, since_record = (leader.cost, 0) if is_record else (record, since_record + 1)
        if nearest < teacher_loss:  # a law with several constants may yet give way to the true one
            is_over = since_record >= tuning.WINNING_PATIENCE and len(tunable(leader.tree)) < 2
        else:
            is_over = since_record >= _losing_patience(teacher_loss, constant.loss)
        is_over |= _is_out_of_reach(nearest, teacher_loss, constant.loss, generation)
        if not proceed(generation / generations, leader) or (is_over and mate):
            break
        if stalled >= tuning.PATIENCE and mate:
            champions = sorted([*champions, best], key=lambda law: law.cost)
            agree = len(champions) > 1 and champions[1].cost < champions[0].cost + tuning.LEAST_GAIN
            if agree and 0 < champions[0].penalty < generation:  # a long law needs a longer look
                break
            populations.append(population := LawPopulation(screen, mutator, random))
            least, stalled = math.inf, 0
    laws = [constant, *(law for each in populations for law in each.ranked)]
    return sorted(laws, key=lambda law: law.cost)
