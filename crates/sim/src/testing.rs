//! Starting scenes in tests.

use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;

use super::state::State;
use super::{SceneKind, Setup, Simulation, Source};

/// With these `--set` values.
pub fn setup(kind: &'static SceneKind, agents: u32, settings: &[(&str, &str)]) -> Setup {
    let mut setup = Setup {
        agents: Some(agents),
        ..Setup::new(kind, Source::Default)
    };
    for (name, value) in settings {
        setup.params.set_text(name, value).unwrap();
    }
    setup
}

/// Panics if it cannot.
pub fn start(device: &Device, setup: Setup) -> Simulation {
    Simulation::start(device, setup, &Progress::default()).unwrap()
}

/// Starts from a state.
pub fn resume(device: &Device, setup: Setup, state: &State) -> anyhow::Result<Simulation> {
    Simulation::resume(device, setup, state, &Progress::default())
}

/// The state after `steps` more steps.
pub fn after(simulation: &mut Simulation, steps: u64) -> State {
    simulation.advance(steps).unwrap();
    simulation.scene.state().unwrap()
}
