"""Pareto-converging GP on (risk, node count), after Ni and Rockett, section 3.1.

The population is the first `population_size` trees of one forest. The two places after them hold
the children of the current step.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import Evaluator, load_tree, new_evaluator
from gpcore.engine.jit import entry, kernel
from gpcore.engine.pareto import NO_BARS, Ranking, admit, bars_for, weakest
from gpcore.engine.references import by_reference
from gpcore.engine.risk import Meter, new_meter, risk_of
from gpcore.engine.streams import below, new_stream, uniform
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.engine.variation import Grammar, cross, graft, grow, ramped, write_out
from gpcore.engine.vicinity import Vicinity, draw_vicinity
from gpcore.model.formula import Scorer
from gpcore.search.history import Recorder, Step
from gpcore.search.language import Language
from gpcore.search.rescoring import front_of, rescored
from gpcore.search.task import Member, Outcome, Proceed, Task, always

CONSTANTS = np.arange(100) / 100
MUTATION_DEPTH = 4
BRANCHING = 0.5
SAMPLES_PER_STEP = 20_000_000  # some tens of milliseconds between returns to Python
LEAST_RECORDED_STEPS = 25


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

    def __post_init__(self) -> None:
        if self.jump_out and self.threshold_search != "binned":
            raise ValueError("jump_out fixes the threshold early, so it needs the binned search.")


@by_reference
class State(NamedTuple):
    population_size: int
    early_exit: bool
    rates: tuple[float, float]  # of crossover and mutation
    trees: Forest
    ranking: Ranking
    crossed: Forest  # the two children before mutation
    grammar: Grammar
    stream: np.ndarray


def evolve(
    task: Task, settings: SteadyStateSettings, seed: int, proceed: Proceed = always
) -> Outcome:
    """Run PCGP; the member of lowest risk predicts."""
    recorder = Recorder[list[bytes]](settings.max_evaluations)
    vicinity = draw_vicinity(
        *task, settings.sigma2, settings.samples_per_row, settings.jump_out, seed
    )
    language = language_of(settings, task.features.shape[1])
    state = new_state(settings, language, seed)
    evaluator = new_evaluator(vicinity.columns, np.array(language.constants), settings.max_nodes)
    meter = new_meter(vicinity, settings.threshold_search)

    budget, samples = settings.max_evaluations, len(vicinity.weights)
    stride = SAMPLES_PER_STEP // (
        samples * (1 if settings.threshold_search == "binned" else 20) + 4000
    )
    if settings.record_history:
        stride = min(stride, budget // LEAST_RECORDED_STEPS)
    done = rows_evaluated = 0
    while done < budget and (done == 0 or proceed(done / budget)):
        done, rows = advance(state, evaluator, meter, done, done + max(1, stride), budget)
        rows_evaluated += rows
        members = min(done, settings.population_size)
        if settings.record_history:
            best, mean = state.ranking.risks[:members].min(), state.ranking.sizes[:members].mean()
            columns = {"best_risk": float(best), "mean_nodes": float(mean)}
            recorder.record(_undominated(state, members), done, done, **columns)

    front = front_of(_rescored(_undominated(state, members), vicinity, language))
    history = partial(_steps, recorder, vicinity, language) if settings.record_history else None
    return Outcome((front[-1].rule,), front, done, rows_evaluated, history)


def language_of(settings: SteadyStateSettings, n_features: int) -> Language:
    limits = settings.max_nodes - 1, settings.max_depth  # the threshold is a node too
    return Language(settings.primitives, n_features, *limits, BRANCHING, CONSTANTS)


def new_state(settings: SteadyStateSettings, language: Language, seed: int) -> State:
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
        Ranking(np.zeros(size + 2), *np.zeros((2, size + 2), np.int64)),
        new_forest(2, settings.max_nodes),
        language.grammar,
        stream,
    )


@entry
def advance(
    state: State, evaluator: Evaluator, meter: Meter, done: int, pause: int, budget: int
) -> tuple[int, int]:
    """Go on from `done` evaluations until `pause`. Returns the new count, and the samples read."""
    trees, ranking, size = state.trees, state.ranking, state.population_size
    rows = 0
    while done < min(pause, budget):
        members = min(done, size)
        rival = -1
        if done < size:
            newcomers = 1
        else:
            _breed(state)
            newcomers = min(2, budget - done)
            if state.early_exit and len(meter.stages) > 1:
                rival = weakest(ranking, size)

        for child in range(members, members + newcomers):
            tree = tree_at(trees, child)
            if len(state.grammar.bodies):
                tree = state.grammar.plain[: write_out(state.grammar, tree)]
            ranking.sizes[child] = len(tree)
            bars = NO_BARS if rival < 0 else bars_for(ranking, child, len(tree), rival)
            load_tree(evaluator, tree)
            risk, read = risk_of(evaluator, meter, bars)
            admit(ranking, child, risk)
            rows += read
        for count in range(members + newcomers, size, -1):
            _discard_weakest(state, count)
        done += newcomers
    return done, rows


@kernel
def _select(state: State) -> int:
    """The better ranked of two random members, which is selection linear in rank."""
    first = below(state.stream, state.population_size)
    second = below(state.stream, state.population_size)
    return first if state.ranking.ranks[first] <= state.ranking.ranks[second] else second


@kernel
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


@kernel
def _discard_weakest(state: State, count: int) -> None:
    """The last of the `count` members takes the place of the weakest."""
    loser, last = weakest(state.ranking, count), count - 1
    if loser != last:
        put(state.trees, loser, tree_at(state.trees, last))
        state.ranking.risks[loser] = state.ranking.risks[last]
        state.ranking.sizes[loser] = state.ranking.sizes[last]
        state.ranking.ranks[loser] = state.ranking.ranks[last]


def _undominated(state: State, members: int) -> list[bytes]:
    """The codes of each tree on the front."""
    codes, sizes = state.trees
    front = np.flatnonzero(state.ranking.ranks[:members] == 0)
    return [codes[index, : sizes[index]].tobytes() for index in front]


def _rescored(trees: Iterable[bytes], vicinity: Vicinity, language: Language) -> Iterator[Member]:
    return rescored([language.tree(np.frombuffer(codes, np.int32)) for codes in trees], vicinity)


def _steps(recorder: Recorder[list[bytes]], vicinity: Vicinity, language: Language) -> list[Step]:
    distinct = dict.fromkeys(tree for trees, _ in recorder.kept() for tree in trees)
    members = dict(zip(distinct, _rescored(distinct, vicinity, language), strict=True))
    return [
        Step(columns, (Scorer((front_of(members[tree] for tree in trees)[-1].rule,)),))
        for trees, columns in recorder.kept()
    ]
