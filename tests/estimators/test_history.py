import pickle

import numpy as np
import pytest

from gpcore.search.history import Recorder
from tests.estimators.helpers import ENDLESS, customers, numbers, small

every_search = pytest.mark.parametrize("name", ENDLESS)


@every_search
def test_history_is_kept_only_on_request(name):
    X, y = numbers(classes=3)
    plain, recorded = small(name).fit(X, y), small(name, record_history=True).fit(X, y)
    assert recorded.model_ == plain.model_
    assert not hasattr(plain, "history_")
    with pytest.raises(AttributeError, match="record_history=True"):
        plain.staged_predict(X)
    assert recorded.history_.columns[:2].tolist() == ["class", "step"]
    last = recorded.history_.groupby("class").last()
    assert last.index.tolist() == [0, 1, 2]
    assert last["n_nodes"].sum() == recorded.n_nodes_
    assert last["evaluations"].sum() == recorded.n_evaluations_


@every_search
@pytest.mark.parametrize("classes", [2, 3])
def test_a_stage_is_what_a_fit_that_stopped_there_returns(name, classes):
    (X, y), (fresh, _) = numbers(50, classes), numbers(500, seed=1)
    model = small(name, record_history=True).fit(X, y)
    history, stages = model.history_, list(model.staged_predict(fresh))
    steps, (budget,) = history["step"].unique(), ENDLESS[name]
    assert len(stages) == len(steps)
    assert len({stage.tobytes() for stage in stages}) > 1
    for index in 0, 3, -1:
        stopped = small(name, **{budget: int(steps[index])}).fit(X, y)
        assert stages[index].tolist() == stopped.predict(fresh).tolist()
        assert history["n_nodes"][history["step"] == steps[index]].sum() == stopped.n_nodes_


@every_search
@pytest.mark.filterwarnings("ignore:This formula's probabilities never cross")
def test_stages_follow_a_cut_off_and_survive_pickling(name):
    X, y = customers()
    y[::4] = "stays"
    model = small(name, record_history=True).fit(X, y).with_threshold(0.01)
    copy, stages = pickle.loads(pickle.dumps(model)), list(model.staged_predict(X))
    assert stages[-1].tolist() == model.predict(X).tolist()
    assert stages[-1].tolist() != model.with_threshold(0.5).predict(X).tolist()
    assert np.array_equal(list(copy.staged_predict(X)), stages)
    assert copy.history_.equals(model.history_)
    assert (np.diff(model.history_["seconds"], prepend=0) > 0).all()


@every_search
def test_a_pickle_holds_no_training_rows(name):
    X, y = numbers(5000)
    assert len(pickle.dumps(small(name, record_history=True).fit(X, y))) < X.nbytes / 4


@pytest.mark.parametrize("planned", [7, 99, 500, 1234, 10**9])
@pytest.mark.parametrize("stop", [1, 60, 250, 1234])
def test_steps_are_few_and_evenly_spaced_wherever_a_search_stops(planned, stop):
    recorder, stop = Recorder(planned), min(stop, planned)
    for step in range(1, stop + 1):
        recorder.record(step, step, step)
    steps = [snapshot for snapshot, _ in recorder.kept()]
    assert min(stop, 25) <= len(steps) <= 50
    assert steps[-1] == stop
    assert len(set(np.diff(steps[:-1], prepend=0))) <= 1
