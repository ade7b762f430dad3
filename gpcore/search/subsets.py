"""The baselines of Lemczyk and Heywood (section 3.2): canonical GP on all rows, or on subsets.

Its selection, fitness and variation may be a user's own.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gpcore.search.canonical import CanonicalSettings, Reproduction
from gpcore.search.generational import Learners, rescore
from gpcore.search.history import Recorder
from gpcore.search.language import Language
from gpcore.search.probe import probed
from gpcore.search.scoring import ErrorMatrix, FullData, FullDataWithThresholds, Subsets
from gpcore.search.task import Outcome, Proceed, Task, always
from gpcore.search.voting import Voting

Scoring = ErrorMatrix | FullData | FullDataWithThresholds | Subsets


def evolve(
    task: Task, settings: CanonicalSettings, seed: int, proceed: Proceed = always, threads: int = 1
) -> Outcome:
    """Return the best learner, or with `vote` the better half of its generation.

    On the full data that is the best of the run. Subsets differ, so there it is the last best.
    """
    language = settings.language(task.features.shape[1])
    data: Scoring
    with ThreadPoolExecutor(threads, thread_name_prefix="gpcore") as pool:  # started on demand
        if settings.shows_rows:
            data = ErrorMatrix(task, settings, language, seed)
        elif settings.sampling != "full":
            data = Subsets(task, settings, language, seed)
        elif settings.fit_threshold:
            data = FullDataWithThresholds(task, language)
        else:
            data = FullData(task, language, pool, threads)
        return _run(task, data, settings, language, seed, proceed)


def _run(
    task: Task,
    data: Scoring,
    settings: CanonicalSettings,
    language: Language,
    seed: int,
    proceed: Proceed,
) -> Outcome:
    recorder = Recorder[Learners](settings.generations)
    full = settings.sampling == "full"
    reproduction = Reproduction(settings, language, seed)
    n_voters = max(1, settings.population_size // 2) if settings.vote else 1
    population, least = reproduction.breeder.first_generation(), np.inf
    for generation in range(1, settings.generations + 1):
        errors = data.errors(population)
        if errors.min() < least or not full or generation == 1:
            best, least = (
                population.take(np.lexsort((population.sizes, errors))[:n_voters]),
                errors.min(),
            )
        if settings.record_history:
            recorder.record(best, generation, generation * settings.population_size)
        if not proceed(generation / settings.generations) or generation == settings.generations:
            break
        matrix = data.matrix if isinstance(data, ErrorMatrix) else errors[:, None]
        population = reproduction.children_of(
            population, errors, matrix, data.last_rows, generation - 1
        )
    voters = rescore(best, language, data.last_rows)
    evaluations = generation * settings.population_size
    rows = evaluations * (len(data.last_rows.labels) if full else settings.subset_size)
    voting = Voting("majority", task, language, seed)
    history = probed(recorder, language, task, voting) if settings.record_history else None
    return Outcome(tuple(voter.rule for voter in voters), voters, evaluations, rows, history)
