"""DLPack: with NumPy on the CPU, and with torch, CuPy and JAX on a GPU."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from swarmfloor import Planner, Simulation

LEVELS = Path(__file__).parents[2] / "maps" / "mezzanine.toml"
SCENES: list[dict[str, Any]] = [
    {"scene": "swarm"},
    {"scene": "boids"},
    {"scene": "nbody"},
    {"scene": "fleet"},
    {"scene": "fleet", "robot": "tote"},
]


def check_views(sim: Simulation, view: Callable[[Any], Any], read: Callable[[Any], Any]) -> None:
    """The caller holds no reference to `sim`, so it ends here."""
    views, states = [], []
    for _ in range(3):
        sim.step(15)
        views.append(view(sim.device_state()))
        states.append(sim.state())
    sim.step(15)
    del sim
    gc.collect()
    assert (states[0] != states[1]).any()
    for kept, state in zip(views, states):
        np.testing.assert_array_equal(read(kept), state)


@pytest.mark.parametrize("scene", SCENES)
def test_views_outlive_steps_and_the_simulation(scene: dict[str, Any]) -> None:
    check_views(Simulation(agents=50, backend="cpu", **scene), np.from_dlpack, np.asarray)


def test_views_share_one_copy_and_an_unused_capsule_is_harmless() -> None:
    state: Any = Simulation(scene="boids", agents=50, backend="cpu").device_state()
    state.__dlpack__()
    assert np.shares_memory(np.from_dlpack(state), np.from_dlpack(state))
    assert (state.shape, state.__dlpack_device__()) == ((50, 4), (1, 0))
    with pytest.raises(BufferError):
        state.__dlpack__(dl_device=(2, 0))


@pytest.mark.gpu
@pytest.mark.parametrize("scene", SCENES)
def test_torch_has_them_on_the_gpu(scene: dict[str, Any]) -> None:
    import torch

    def view(state: Any) -> Any:
        tensor = torch.from_dlpack(state)
        assert tensor.is_cuda and tensor.data_ptr() == torch.from_dlpack(state).data_ptr()
        return tensor

    check_views(Simulation(agents=200, backend="cuda", **scene), view, lambda it: it.cpu().numpy())


@pytest.mark.gpu
def test_torch_may_drop_a_view_that_its_own_stream_has_yet_to_read() -> None:
    import torch

    sim, copies, states = Simulation(scene="boids", agents=1 << 20, backend="cuda"), [], []
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(4):
            sim.step(200)
            view = torch.from_dlpack(sim.device_state())
            states.append(sim.state())
            torch.cuda._sleep(50_000_000)
            copies.append(view.clone())
            del view
        for copy, state in zip(copies, states):
            np.testing.assert_array_equal(copy.cpu().numpy(), state)


@pytest.mark.gpu
def test_cupy_has_them_on_the_gpu() -> None:
    import cupy

    check_views(Simulation(agents=200, backend="cuda"), cupy.from_dlpack, cupy.asnumpy)


@pytest.mark.gpu
def test_jax_has_them_on_the_gpu() -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    check_views(Simulation(agents=200, backend="cuda"), jax.numpy.from_dlpack, np.asarray)


@pytest.mark.gpu
@pytest.mark.parametrize(("file", "robot"), [(None, "none"), (None, "tote"), (LEVELS, "tote")])
def test_a_fleets_state_on_the_gpu_is_the_cpus(file: Path | None, robot: str) -> None:
    sims = [
        Simulation(file, scene="fleet", agents=60, robot=robot, backend=on)
        for on in ["cuda", "cpu"]
    ]
    for sim in sims:
        sim.step(50)
    np.testing.assert_allclose(sims[0].state(), sims[1].state(), atol=1e-4)


@pytest.mark.gpu
def test_the_planners_moves_on_the_gpu_are_the_cpus() -> None:
    random, cells = np.random.default_rng(1), np.argwhere(np.ones((20, 20)))
    starts = random.permutation(cells)[:150]
    gpu, cpu = (Planner(np.zeros((20, 20)), starts, backend=on) for on in ["cuda", "cpu"])
    for _ in range(10):
        goals = random.permutation(cells)[:150]
        for _ in range(10):
            np.testing.assert_array_equal(gpu.step(goals), cpu.step(goals))
