//! Recordings and bindings in scenario files.

use swarmfloor_base::files::Draft;
use swarmfloor_base::params::{Binding, Value};
use swarmfloor_compute::Device;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::testing::{setup, start};
use swarmfloor_sim::view::Pointer;
use swarmfloor_sim::{Setup, boids, fleet, nbody, swarm};

use crate::Remote;

fn reopened(path: &std::path::Path) -> anyhow::Result<Setup> {
    scenario::open(path, |_| &swarm::KIND)
}

fn every_scene_replays_to_the_recorded_state(device: &Device) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take.toml");
    for kind in [&swarm::KIND, &fleet::KIND, &boids::KIND, &nbody::KIND] {
        let mut live = start(device, setup(kind, 40, &[]));
        let mut untouched = start(device, setup(kind, 40, &[]));
        let numbers = kind
            .params
            .iter()
            .filter(|p| p.is_remote() && p.range().is_some());
        for (index, param) in (0..).zip(numbers) {
            // Two changes between steps are not always the same as the second alone.
            for position in [0.1, 0.3] {
                let value = Binding::new(param.name).value(param, position);
                live.set(param.name, value).unwrap();
            }
            live.advance(index % 3 * 4).unwrap();
        }
        scenario::save_recording(Draft::create(&path).unwrap(), &live).unwrap();

        let (mut again, mut remote) = (start(device, reopened(&path).unwrap()), Remote::default());
        while !remote.advance(&mut again, 7).unwrap() {}
        untouched.advance(live.steps()).unwrap();
        let [live_hash, again_hash, untouched_hash] =
            [&live, &again, &untouched].map(|run| run.scene.state_hash().unwrap());
        assert_eq!(
            (again.steps(), again_hash),
            (live.steps(), live_hash),
            "{}",
            kind.name
        );
        assert_ne!(untouched_hash, live_hash, "{}", kind.name);
        assert_eq!(again.setup().params, live.setup().params);
        assert_eq!(remote.results()["replay_matches"], true);
    }
}

on_cpu_and_gpu!(every_scene_replays_to_the_recorded_state);

#[test]
fn a_recording_ends_where_the_run_could_no_longer_be_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take.toml");
    let mut live = start(&cpu(), setup(&boids::KIND, 10, &[]));
    live.advance(3).unwrap();
    live.point(Some(Pointer {
        position: [1.0; 2],
        reach: 1.0,
        repels: false,
    }));
    live.advance(2).unwrap();
    live.set("cohesion", Value::Number(1.0)).unwrap();
    let warning = scenario::save_recording(Draft::create(&path).unwrap(), &live).unwrap();
    assert!(
        warning
            .unwrap()
            .contains("ends at step 3, when the pointer")
    );
    let recording = reopened(&path).unwrap().replay.unwrap();
    assert_eq!(
        (
            recording.steps,
            recording.entries.len(),
            recording.state_hash
        ),
        (3, 0, None)
    );
}

#[test]
fn bindings_are_saved_with_the_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dials.toml");
    let custom = Binding {
        channel: 3,
        range: Some([0.5, 2.0]),
        invert: true,
        smoothing: 0.25,
        ..Binding::new("speed")
    };
    for (kind, bindings) in [
        (&swarm::KIND, Binding::defaults()),
        (&swarm::KIND, Vec::new()),
        (&swarm::KIND, vec![custom.clone(), Binding::new("jitter")]),
        (&fleet::KIND, vec![custom]),
    ] {
        let saved = Setup {
            bindings,
            ..setup(kind, 5, &[])
        };
        scenario::save(&path, &saved).unwrap();
        assert_eq!(reopened(&path).unwrap().bindings, saved.bindings);
    }
}

#[test]
fn a_bad_binding_or_change_is_refused_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.toml");
    let binding = |rest| format!("[[binding]]\nparameter = {rest}");
    let changes = |rest| format!("[recording]\nsteps = 9\nchanges = '''\n5 speed=1\n{rest}'''");
    for (text, cause) in [
        (
            binding("'cohesoin'"),
            "line 2: unknown parameter \"cohesoin\"; did you mean cohesion?",
        ),
        (
            binding("'radius'"),
            "radius cannot change while the scene runs",
        ),
        (binding("'speed'\nchannel = 0"), "it takes 1 to 8"),
        (binding("'speed'\nsmoothing = nan"), "smoothing is NaN"),
        (binding("'speed'\nrange = [0, 1]"), "the range reaches 0"),
        (binding("'speed'\ninverted = true"), "did you mean invert?"),
        (changes("4 speed=1"), "line 6: step 4 comes after step 5"),
        (changes("10 speed=1"), "past the recording's 9 steps"),
        (changes("6 speed=99"), "out of range"),
        (changes("speed=1"), "STEP NAME=VALUE"),
        ("udp = 8888".to_owned(), "unknown key \"udp\""),
    ] {
        std::fs::write(&path, format!("version = 1\n{text}")).unwrap();
        let message = format!("{:#}", reopened(&path).unwrap_err());
        assert!(
            message.contains("bad.toml") && message.contains(cause),
            "{message}"
        );
    }
}
