"""Concurrent queries: on threads, on processes and on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest
from support.oracles import (
    create_latin_problem,
    find_running_processes,
    is_exact,
    is_latin,
    read_logged_queries,
    wait_until,
    write_oracle_program,
)

from acquest.errors import InputError, OracleError
from acquest.interview.driver import run_query_loop
from acquest.interview.executors import connect_cluster
from acquest.interview.interview import Interview
from acquest.interview.learn import learn
from acquest.interview.oracles import ProgramOracle


@pytest.fixture
def problem(tmp_path):
    return create_latin_problem(tmp_path)


def test_queries_really_are_in_flight_together(problem):
    barrier, calls = threading.Barrier(4), iter(range(10**6))

    def validate_options(values):
        if next(calls) < 4:
            barrier.wait(120)
        return is_latin(values)

    assert is_exact(learn(problem, validate_options, jobs=4))


def test_processes_of_a_program_share_the_queries(problem, tmp_path):
    meet = 'while len((here / "pids").read_text().split()) < 3: time.sleep(0.01)'
    command = write_oracle_program(tmp_path, meet, "time.sleep(hash(line) % 3 / 200)")
    model = learn(problem, ProgramOracle(problem, command), jobs=3)
    assert is_exact(model)
    assert (
        len(set(read_logged_queries(tmp_path)))
        == len(read_logged_queries(tmp_path))
        == len(model.answers)
    )
    assert len((tmp_path / "pids").read_text().split()) == 3
    assert find_running_processes(tmp_path) == []


@pytest.mark.parametrize("limit", [1, 2, 6, 11])
def test_queries_in_flight_count_towards_the_limit(problem, limit):
    calls = []
    learn(problem, lambda values: calls.append(1) or is_latin(values), jobs=4, max_questions=limit)
    assert len(calls) == limit


def test_one_failure_stops_the_processes_that_are_still_busy(problem, tmp_path):
    command = write_oracle_program(
        tmp_path, 'is_first_call("a") and time.sleep(600)', 'word = "eh?"'
    )
    with pytest.raises(OracleError, match="eh"):
        learn(problem, ProgramOracle(problem, command), jobs=2)
    assert find_running_processes(tmp_path) == []


def test_a_process_pool_serves_and_its_loss_is_no_answer(problem):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert is_exact(learn(problem, is_latin, executor=pool, jobs=2))
        pool.submit(os._exit, 1)
        with pytest.raises(OracleError, match="worker failed"):
            learn(problem, is_latin, executor=pool)


def test_an_idle_worker_stops_its_processes(problem, tmp_path, monkeypatch):
    monkeypatch.setattr("acquest.interview.oracles.process_pool._IDLE_TIMEOUT", 0.01)
    oracle, question = (
        ProgramOracle(problem, write_oracle_program(tmp_path)),
        Interview(problem).question(),
    )
    monkeypatch.setattr("acquest.interview.oracles.process_pool.os.getpid", lambda: -1)
    assert oracle.ask(question).verdict is not None
    monkeypatch.undo()
    assert find_running_processes(tmp_path) == []


def test_a_dask_cluster_survives_the_loss_of_its_workers(problem, tmp_path):
    from distributed import LocalCluster

    local = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    # The first oracle to get a tenth query hangs until the workers are killed.
    hang = 'count == 10 and is_first_call("stuck") and time.sleep(600)'
    oracle = ProgramOracle(problem, write_oracle_program(tmp_path, hang))
    interview, killed = Interview(problem), []

    def kill_the_workers():
        if wait_until((tmp_path / "stuck").exists):
            for worker in local.workers.values():
                killed.append(worker.pid)
                os.kill(worker.pid, signal.SIGKILL)

    killer = threading.Thread(target=kill_the_workers)
    with local:
        with connect_cluster(local.scheduler_address, oracle.close) as executor:
            killer.start()
            run_query_loop(interview, oracle, executor, jobs=2)
        killer.join()
        assert find_running_processes(tmp_path) == []
    assert killed
    assert is_exact(interview.model())


def test_a_bad_scheduler_address_is_bad_input():
    with (
        pytest.raises(InputError, match="no Dask scheduler"),
        connect_cluster("nonsense://127.0.0.1:1"),
    ):
        pass
