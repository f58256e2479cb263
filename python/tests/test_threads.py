"""The GIL, Ctrl+C, progress and a second thread."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarmfloor import Error, Simulation, sweep

FOR_EVER = 10**15


def interrupt(_stage: str, _done: float | None) -> None:
    signal.raise_signal(signal.SIGINT)


def test_ctrl_c_stops_the_steps_and_the_run_carries_on() -> None:
    sim, other = (Simulation(scene="boids", agents=300, progress=False) for _ in range(2))
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sim.step(FOR_EVER)
    sim.step(3)
    other.step(sim.steps)
    assert sim.report()["state_hash"] == other.report()["state_hash"]


def test_ctrl_c_stops_a_sweep() -> None:
    with pytest.raises(KeyboardInterrupt):
        sweep(agents=[50], steps=10**9, progress=interrupt)


def test_progress_rises_toward_one() -> None:
    shown: list[tuple[str, float | None]] = []
    sim = Simulation(scene="boids", agents=10, progress=lambda *status: shown.append(status))
    shown.clear()
    sim.step(3000)
    shares = [done or 0 for stage, done in shown if stage == "Running"]
    assert len(shares) >= 2 and shares == sorted(shares) and 0 < shares[0] and shares[-1] < 1


def test_a_second_thread_runs_meanwhile_and_is_refused() -> None:
    running, stop = threading.Event(), threading.Event()

    def show(stage: str, _done: float | None) -> None:
        if stage == "Running":
            running.set()
        if stop.is_set():
            raise InterruptedError

    sim = Simulation(scene="boids", agents=300, progress=show)
    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(sim.step, FOR_EVER)
        try:
            assert running.wait(60)
            for method in ["step", "state", "report", "reset"]:
                with pytest.raises(Error, match="in use by another thread"):
                    getattr(sim, method)()
        finally:
            stop.set()
        assert isinstance(stepping.exception(), InterruptedError)
    assert sim.steps > 0


def test_the_gil_is_free_within_one_step() -> None:
    """Nothing in a single step calls Python, so only another thread can find it in use."""
    sim = Simulation(scene="nbody", agents=4000, backend="cpu")
    with ThreadPoolExecutor(1) as pool, pytest.raises(Error, match="in use"):
        for _ in range(100):
            stepping = pool.submit(sim.step)
            while not stepping.done():
                assert sim.agents == 4000
