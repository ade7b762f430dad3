"""The search's inputs, for a task whose features are read as they are."""

import numpy as np

from gpcore.search.additive.constraints import ANY_SIGN, Constraints
from gpcore.search.additive.levels import Features, Source
from gpcore.search.additive.sample import training_sample
from gpcore.search.additive.settings import Settings


def sample_of(task, groups=None):
    count = task.features.shape[1]
    groups = np.arange(count) if groups is None else np.array(groups)
    features = Features(list(map(Source, range(count))), groups, task.features.min(axis=0))
    return training_sample(task, features, np.random.default_rng(0))


def settings_for(sample):
    ones = np.ones_like(sample.groups)
    free = Constraints(ANY_SIGN * ones, ones, sample.groups, len(ones), False)
    return Settings(("add", "mul"), 120, 1.0, free)
