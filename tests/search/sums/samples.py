"""The search's inputs, for a task whose features are read as they are."""

import numpy as np

from gpcore.search.forms.levels import FeatureOrigin, Features
from gpcore.search.forms.sample import training_sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums.constraints import ANY_SIGN, Constraints


def sample_of(task, groups=None):
    count = task.features.shape[1]
    groups = np.arange(count) if groups is None else np.array(groups)
    features = Features(
        list(map(FeatureOrigin, range(count))),
        groups,
        task.features.min(axis=0),
        np.array(["number"] * count),
    )
    return training_sample(task, features, np.random.default_rng(0))


def settings_for(sample):
    ones = np.ones_like(sample.groups)
    free = Constraints(ANY_SIGN * ones, ones, sample.groups, len(ones), False)
    return FormSettings(("add", "mul"), 120, 1.0, free)
