import signal
import threading
import time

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


def test_ctrl_c_while_threads_are_starting_leaves_no_job_running(monkeypatch):
    threads, jobs = [], []
    start = threading.Thread.start

    def start_and_interrupt(thread):
        start(thread)
        threads.append(thread)
        if len(threads) == 2:
            raise KeyboardInterrupt

    def job(item, part):
        jobs.append(item)
        while part.proceed(0):
            pass

    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        Budget.start(n_jobs=2).map(job, range(2))
    for thread in threads:
        thread.join()
    assert jobs == []


def test_ctrl_c_that_does_not_wake_the_main_thread_still_cancels(interruptible):
    cancelled = []

    def job(item, part):
        if item == 0:
            time.sleep(0.05)  # lets the main thread fall asleep
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            cancelled.append(part.cancelled.wait(timeout=20))
        else:
            part.cancelled.wait(timeout=20)

    with pytest.raises(KeyboardInterrupt):
        Budget.start(n_jobs=2).map(job, range(2))
    assert cancelled == [True]
