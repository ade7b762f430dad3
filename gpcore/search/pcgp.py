"""Pareto-converging GP on (risk, complexity), after Ni and Rockett, section 3.1.

The population is the first `population_size` trees of one forest. The two places after them hold
the children of the current step.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, new_evaluator
from gpcore.engine.jit import bound, entry, kernel, subroutine
from gpcore.engine.pareto import DISCARDED, Contest, Ranking, admit, fate, weakest
from gpcore.engine.references import by_reference
from gpcore.engine.risk import Meter, new_meter, risk_of
from gpcore.engine.streams import below, new_stream, uniform
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.engine.variation import Grammar, cross, graft, grow, ramped, write_out
from gpcore.engine.vicinity import Vicinity
from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Node
from gpcore.model.formula import Scorer
from gpcore.search.complexity import GIVEN, NODES, SMOOTHNESS, Gauge, bending, new_gauge
from gpcore.search.history import Recorder, Step
from gpcore.search.language import Language
from gpcore.search.operators import Offers, Operator
from gpcore.search.rescoring import front_of, rescored
from gpcore.search.task import Member, Outcome, Proceed, Task, always
from gpcore.search.vicinities import vicinity_of

CONSTANTS = np.arange(100) / 100
MUTATION_DEPTH = 4
BRANCHING = 0.5
SAMPLES_PER_STEP = 20_000_000  # some tens of milliseconds between returns to Python
LEAST_RECORDED_STEPS = 25
MOST_CALLS_PER_STEP = 20  # of a user's complexity, which may be slow

Undominated = dict[bytes, float]  # the complexity of each tree on the front, by its codes


@dataclass(frozen=True)
class SteadyStateSettings:
    """The defaults are the paper's Table 1, and the two speed-ups."""

    sigma2: float = 0.0
    samples_per_row: int = 200
    population_size: int = 100
    max_evaluations: int = 10_000
    primitives: tuple[str, ...] = ("add", "sub", "mul", "div", "neg")
    max_nodes: int = 1000
    max_depth: int = 17
    early_exit: bool = True
    threshold_search: str = "binned"
    jump_out: int = 0
    crossover_rate: float = 1.0
    mutation_rate: float = 1.0
    record_history: bool = False
    vicinity: str | Operator = "gaussian"
    complexity: str | Operator = "nodes"

    def __post_init__(self) -> None:
        if self.jump_out and self.threshold_search != "binned":
            raise ValueError("jump_out fixes the threshold early, so it needs the binned search.")


@by_reference
class State(NamedTuple):
    population_size: int
    early_exit: bool
    rates: tuple[float, float]  # of crossover and mutation
    trees: Forest
    sizes: np.ndarray  # with definitions written out
    ranking: Ranking
    gauge: Gauge
    crossed: Forest  # the two children before mutation
    grammar: Grammar
    stream: np.ndarray


def evolve(
    task: Task, settings: SteadyStateSettings, seed: int, proceed: Proceed = always
) -> Outcome:
    """Run PCGP; the member of lowest risk predicts."""
    recorder = Recorder[Undominated](settings.max_evaluations)
    vicinity = vicinity_of(
        task, settings.vicinity, settings.sigma2, settings.samples_per_row, settings.jump_out, seed
    )
    language = language_of(settings, task.features.shape[1])
    state = new_state(settings, language, task.features, seed)
    evaluator = new_evaluator(vicinity.columns, np.array(language.constants), settings.max_nodes)
    meter = new_meter(vicinity, settings.threshold_search)

    budget, samples = settings.max_evaluations, len(vicinity.weights)
    stride = SAMPLES_PER_STEP // (
        samples * (1 if settings.threshold_search == "binned" else 20) + 4000
    )
    if settings.record_history:
        stride = min(stride, budget // LEAST_RECORDED_STEPS)
    work = state, evaluator, meter
    step: Callable[..., tuple[int, int]] = partial(bound(advance, *work, 0, 0, 0), *work)
    if isinstance(settings.complexity, Operator):
        step = _advancing_with(settings.complexity, task, language, state, step)
        stride = min(stride, MOST_CALLS_PER_STEP)
    done = rows_evaluated = 0
    while done < budget and (done == 0 or proceed(done / budget)):
        done, rows = step(done, done + max(1, stride), budget)
        rows_evaluated += rows
        members = min(done, settings.population_size)
        if settings.record_history:
            best, mean = state.ranking.risks[:members].min(), state.sizes[:members].sum() / members
            columns = {"best_risk": float(best), "mean_nodes": float(mean)}
            recorder.record(_undominated(state, members), done, done, **columns)

    last, by_size = _undominated(state, members), state.gauge.kind == NODES
    front, complexities = _front(last, _rescored(last, vicinity, language), by_size)
    steps = partial(_steps, recorder, vicinity, language, by_size)
    history = steps if settings.record_history else None
    return Outcome((front[-1].rule,), front, done, rows_evaluated, history, complexities)


def language_of(settings: SteadyStateSettings, n_features: int) -> Language:
    limits = settings.max_nodes - 1, settings.max_depth  # the threshold is a node too
    return Language(settings.primitives, n_features, *limits, BRANCHING, CONSTANTS)


def new_state(
    settings: SteadyStateSettings, language: Language, features: np.ndarray, seed: int
) -> State:
    """With the first population grown, and not yet scored."""
    size, stream = int(settings.population_size), new_stream(seed)
    trees = new_forest(size + 2, settings.max_nodes)
    for index in range(min(size, settings.max_evaluations)):
        tree = ramped(language.grammar, stream, index)
        trees.codes[index, : len(tree)], trees.sizes[index] = tree, len(tree)
    return State(
        size,
        bool(settings.early_exit),
        (float(settings.crossover_rate), float(settings.mutation_rate)),
        trees,
        np.zeros(size + 2, np.int64),
        Ranking(np.zeros(size + 2), np.zeros(size + 2), np.zeros(size + 2, np.int64)),
        new_gauge(settings.complexity, features, language, seed),
        new_forest(2, settings.max_nodes),
        language.grammar,
        stream,
    )


@entry
def advance(
    state: State, evaluator: Evaluator, meter: Meter, done: int, pause: int, budget: int
) -> tuple[int, int]:
    """Go on from `done` evaluations until `pause`. Returns the new count, and the samples read.

    Where complexities are `GIVEN`, the caller has bred the children and filled theirs in.
    """
    trees, ranking, size = state.trees, state.ranking, state.population_size
    rows, rival = 0, -1
    while done < min(pause, budget):
        count = first = min(done, size)
        newcomers = 1
        if done >= size:
            if state.gauge.kind != GIVEN:
                _breed(state)
            newcomers = min(2, budget - done)
            if state.early_exit and rival < 0:
                rival = weakest(ranking, size)

        for child in range(first, first + newcomers):
            if child != count:
                _move(state, child, count)
            tree = tree_at(trees, count)
            if len(state.grammar.bodies):
                tree = state.grammar.plain[: write_out(state.grammar, tree)]
            state.sizes[count] = len(tree)
            if state.gauge.kind == NODES:
                ranking.complexities[count] = len(tree)
            elif state.gauge.kind == SMOOTHNESS:
                ranking.complexities[count] = bending(state.gauge, tree)
            contest = Contest(ranking, count if state.early_exit else 0, rival)
            risk, read = risk_of(evaluator, meter, tree, contest)
            rows += read
            if fate(contest, risk) != DISCARDED:
                admit(ranking, count, risk)
                count += 1
        while count > size:
            loser, rival = weakest(ranking, count), -1
            count -= 1
            _move(state, count, loser)
        done += newcomers
    return done, rows


def _advancing_with(
    complexity: Operator,
    task: Task,
    language: Language,
    state: State,
    score: Callable[[int, int, int], tuple[int, int]],
) -> Callable[[int, int, int], tuple[int, int]]:
    """The steps of `advance`, with a return to Python for the complexity of each newcomer."""
    (codes, sizes), size, (X, y, _) = state.trees, state.population_size, task
    breed = bound(_breed_for_python, state)

    def tree_of(member: int) -> Node:
        return language.tree(codes[member, : sizes[member]])

    def measure(tree: Node, done: int) -> float:
        offers: Offers = {
            "X": lambda: X,
            "trees": lambda: [tree_of(member) for member in range(size) if sizes[member]],
            "outputs": lambda: evaluate(tree, X),
            "y": lambda: y,
            "generation": lambda: done // size,
        }
        value = float(complexity.array(complexity(offers, tree, X), "biuf", (), "one number"))
        if not value > -np.inf:
            raise complexity.fault(
                f"{value} for {shorten(repr(tree), 80)}. A complexity must be a number, or inf for "
                "the worst"
            )
        return value

    def step(done: int, pause: int, budget: int) -> tuple[int, int]:
        rows = 0
        while done < min(pause, budget):
            if done >= size:
                breed(state)
            for child in [done] if done < size else range(size, size + min(2, budget - done)):
                state.ranking.complexities[child] = measure(tree_of(child), done)
            done, read = score(done, done + 1, budget)
            rows += read
        return done, rows

    return step


@kernel
def _select(state: State) -> int:
    """The better ranked of two random members, which is selection linear in rank."""
    first = below(state.stream, state.population_size)
    second = below(state.stream, state.population_size)
    return first if state.ranking.ranks[first] <= state.ranking.ranks[second] else second


@entry
def _breed_for_python(state: State) -> None:
    _breed(state)


@subroutine
def _breed(state: State) -> None:
    """One draw decides on crossover and mutation. The paper always applies both, with no draw."""
    grammar, stream = state.grammar, state.stream
    mother, father = tree_at(state.trees, _select(state)), tree_at(state.trees, _select(state))
    crossover_rate, mutation_rate = state.rates
    draw = uniform(stream) if crossover_rate + mutation_rate < 2 else 0.0
    if draw < crossover_rate:
        cross(grammar, stream, mother, father, state.crossed, 0)
    for index in range(2):
        child = father if index else mother
        if draw < crossover_rate:
            child = tree_at(state.crossed, index)
        if draw >= 1 - mutation_rate:
            point = below(stream, len(child))
            scion = grow(grammar, stream, 0, MUTATION_DEPTH)
            graft(grammar, child, point, scion, state.trees, state.population_size + index)
        else:
            put(state.trees, state.population_size + index, child)


@subroutine
def _move(state: State, member: int, place: int) -> None:
    put(state.trees, place, tree_at(state.trees, member))
    state.sizes[place] = state.sizes[member]
    risks, complexities, ranks = state.ranking
    risks[place], complexities[place] = risks[member], complexities[member]
    ranks[place] = ranks[member]


def _undominated(state: State, members: int) -> Undominated:
    (codes, sizes), (_, complexities, ranks) = state.trees, state.ranking
    front = np.flatnonzero(ranks[:members] == 0).tolist()
    return {codes[i, : sizes[i]].tobytes(): float(complexities[i]) for i in front}


def _rescored(
    trees: Collection[bytes], vicinity: Vicinity, language: Language
) -> dict[bytes, Member]:
    decoded = [language.tree(np.frombuffer(codes, np.int32)) for codes in trees]
    return dict(zip(trees, rescored(decoded, vicinity), strict=True))


def _front(
    trees: Undominated, known: Mapping[bytes, Member], by_size: bool
) -> tuple[tuple[Member, ...], tuple[float, ...]]:
    """Those that are still undominated once rescored, and their complexities unless `by_size`."""
    members = [known[tree] for tree in trees]
    values = [member.rule.n_nodes for member in members] if by_size else [*trees.values()]
    front = front_of(members, values)
    return tuple(members[i] for i in front), () if by_size else tuple(values[i] for i in front)


def _steps(
    recorder: Recorder[Undominated], vicinity: Vicinity, language: Language, by_size: bool
) -> list[Step]:
    distinct = dict.fromkeys(tree for trees, _ in recorder.kept() for tree in trees)
    known = _rescored(distinct, vicinity, language)
    return [
        Step(columns, (Scorer((_front(trees, known, by_size)[0][-1].rule,)),))
        for trees, columns in recorder.kept()
    ]
