"""Tiny runs of each search's later steps, which compile them in a process beside a first fit.

Each takes up to half of its search's compiling, in the order in which the fit will want it. They
import only their own search, so as to start soon.
"""

import numpy as np

from gpcore.expression.tree import Variable
from gpcore.search.task import Task

_FEATURES = np.random.default_rng(0).uniform(1, 2, (64, 2))
_TASK = Task(_FEATURES, (_FEATURES[:, 0] > _FEATURES[:, 1]).astype(np.intp), np.ones(64))


def forms() -> None:
    """The fit itself begins with breeding."""
    from gpcore.search.codes import to_codes
    from gpcore.search.forms import levels, sample
    from gpcore.search.forms.settings import FormSettings
    from gpcore.search.laws.fitting import Fitter, LawLimits
    from gpcore.search.rules.evolution import GainSketch
    from gpcore.search.sums import teacher, tuning
    from gpcore.search.sums.breeder import new_breeder
    from gpcore.search.sums.constraints import Constraints
    from gpcore.search.sums.evolution import appraise
    from gpcore.search.sums.search import find_pilot

    features = levels.Features(
        [levels.FeatureOrigin(0), levels.FeatureOrigin(1)],
        np.arange(2),
        np.ones(2),
        np.array(["number"] * 2),
    )
    training = sample.training_sample(_TASK, features, np.random.default_rng(0))
    breeder = new_breeder(training, tuning.TEACHER_PRIMITIVES, (), 0, 1)
    member = teacher.new_member(training, 1, training.weights == 0, breeder)
    appraise(breeder, member.exact, np.zeros(1, np.int32), 0.0)
    limits = LawLimits(tuning.TEACHER_PRIMITIVES, 9, 1.0, 1.0)
    fitter = Fitter(training.columns, training.targets[1], training.weights, limits)
    fitter.assess(training.weights, (0.1, 0.1))  # the fit has time for the rest of the laws
    free = Constraints(training.groups, training.groups, training.groups, 2, False)
    settings = FormSettings(tuning.TEACHER_PRIMITIVES, 9, 1.0, free)
    find_pilot(training, settings, np.random.default_rng(0), lambda _: False)
    GainSketch(training.columns, training.targets[1] - 0.5).losses(*to_codes([Variable(0)], 2))


def vicinal() -> None:
    """The fit itself compiles the search, and then rescores its front."""
    from gpcore.engine.vicinity import draw_vicinity
    from gpcore.search.rescoring import rescored

    list(rescored([Variable(0)], draw_vicinity(*_TASK, 0.1, 2, 0, 0)))


def generational() -> None:
    """The fit itself grows and evaluates the first trees. It then breeds and, in PGPC, prunes."""
    from gpcore.engine.trees import new_forest
    from gpcore.search import archives
    from gpcore.search.generational import Breeder, GenerationalSettings

    settings = GenerationalSettings(population_size=2)
    breeder = Breeder(settings, settings.language(2), 0)
    leaves = new_forest(2, 1)
    leaves.sizes[:] = 1
    breeder.children_of(breeder.learners(leaves), np.zeros(2))
    old = archives.packed(np.ones((1, 64), bool))
    contest = archives.new_contest(old, np.ones((1, 0), bool), 1, 64)
    archives.prune_closest_points(contest, _FEATURES, _TASK.labels == 1, 1)
