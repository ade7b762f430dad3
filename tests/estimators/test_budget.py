import threading

import pytest

from gpcore.estimators.budget import Budget


def test_jobs_share_the_time_that_is_left():
    budget = Budget.start(max_time=3000)
    spare = budget.map(lambda _, part: budget.deadline - part.deadline, range(3))
    assert spare == pytest.approx([2000, 1500, 0], abs=100)


def test_progress_adds_up_over_nested_parts():
    reports = []
    budget = Budget.start(report=reports.append)
    budget.part(0.8).map(lambda _, part: part.part(0.5).proceed(1), range(2))
    assert reports == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=1e-9)


def test_no_thread_is_started_unless_asked_for():
    threads = Budget.start().map(lambda *_: threading.current_thread(), range(3))
    assert set(threads) == {threading.current_thread()}


def test_one_failure_stops_the_other_threads_and_is_what_is_raised():
    def job(item, part):
        while item == 0 and part.proceed(0):
            pass
        raise KeyError(item)

    with pytest.raises(KeyError, match="1"):
        Budget.start(n_jobs=2).map(job, range(2))
