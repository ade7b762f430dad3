"""The history of a generational search, measured on a fixed probe of training rows."""

from functools import partial

import numpy as np

from gpcore.model.formula import Rule
from gpcore.search.generational import Bench, Learners, rules_of
from gpcore.search.history import Recorder, Step, Steps
from gpcore.search.language import Language
from gpcore.search.task import Task
from gpcore.search.voting import Voting

PROBE_ROWS_PER_CLASS = 250


def probed(recorder: Recorder[Learners], language: Language, task: Task, voting: Voting) -> Steps:
    """The recorded voters, with their mean size, their score and what they forgot."""
    rng = np.random.default_rng(0)
    classes = [np.flatnonzero(task.labels == label) for label in (0, 1)]
    rows = np.concatenate([rng.choice(rows, PROBE_ROWS_PER_CLASS) for rows in classes])
    return partial(_steps, recorder, language, voting, task.features[rows], task.labels[rows])


def _steps(
    recorder: Recorder[Learners],
    language: Language,
    voting: Voting,
    features: np.ndarray,
    labels: np.ndarray,
) -> list[Step]:
    bench = Bench(language)
    bench.set_rows(features)
    known: dict[object, Rule] = {}
    steps, was_right = [], np.zeros(len(labels), bool)
    for voters, counts in recorder.kept():
        generation = int(counts["step"]) - 1
        votes = np.array(voting.votes(voters, generation))
        right = (2 * votes @ voters.decide(bench.outputs(voters)) > votes.sum()) == labels
        measures = {
            "mean_nodes": float(voters.sizes[votes > 0].mean()),
            "probe_score": float(right.mean()),
            "forgetting": float((was_right & ~right).mean()),
        }
        scorer = voting.scorer(rules_of(voters, language, known), voters, generation)
        steps.append(Step(counts | measures, (scorer,)))
        was_right = right
    return steps
