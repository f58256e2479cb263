use std::collections::HashSet;

use glam::DVec3;
use swarmfloor_base::params::Value;
use swarmfloor_base::random::Random;
use swarmfloor_compute::Device;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu, on_every_device};

use crate::nbody::forces::{Variant, max_exact_bodies};
use crate::nbody::solver::Solver;
use crate::nbody::tests::{energy, state};
use crate::nbody::{KIND, oracle};
use crate::state::State;
use crate::testing::{after, resume, setup, start};
use crate::view::{Overlay, Readout};
use crate::{Setup, Simulation};

on_every_device!(
    the_error_is_small_and_falls_with_the_angle,
    awkward_arrangements_are_as_accurate,
    runs_repeat_and_resume_exactly
);
on_cpu_and_gpu!(
    the_reported_drift_is_the_true_one,
    the_picture_has_each_body_in_one_box,
    the_footprint_covers_the_memory_in_use
);

const DT: f64 = 0.001;

fn tree(count: u32, settings: &[(&str, &str)]) -> Setup {
    setup(&KIND, count, &[&[("variant", "tree")], settings].concat())
}

/// Enough for a sort with samples of samples, but for fibers, which are slow.
fn size_for(device: &Device) -> u32 {
    match (device.is_gpu(), device.info().warp_size) {
        (true, _) => 70_001,
        (false, None) => 5003,
        (false, Some(_)) => 601,
    }
}

/// The RMS error by the oracle, and as the scene reports it.
fn errors(device: &Device, at_rest: &State, softening: &str, angle: &str) -> [f64; 2] {
    let setup = tree(1, &[("softening", softening), ("opening_angle", angle)]);
    let mut simulation = resume(device, setup, at_rest).unwrap();
    let results = simulation.scene.results().unwrap();
    assert_eq!(results["energy_drift"], 0.0);
    let moved = after(&mut simulation, 1);
    [
        oracle::rms_error(at_rest, &moved, softening.parse().unwrap(), DT, 1024),
        results["force_error"].as_f64().unwrap(),
    ]
}

fn the_error_is_small_and_falls_with_the_angle(device: &Device) {
    for (preset, softening, bound) in [("plummer", "0.01", 1e-3), ("collision", "0.1", 3e-3)] {
        let placed = start(&cpu(), tree(size_for(device), &[("preset", preset)]));
        let at_rest = oracle::at_rest(placed.scene.state().unwrap());
        let [fine, usual, coarse] =
            ["0.15", "0.33", "0.6"].map(|angle| errors(device, &at_rest, softening, angle));
        let all = format!("{preset}: {fine:?} {usual:?} {coarse:?}");
        assert!(usual[0] < bound && coarse[0] < 0.03, "{all}");
        // Without its quadrupoles, the error would fall by less.
        assert!(fine[0] < usual[0] / 6.0 && usual[0] < coarse[0], "{all}");
        for [true_error, reported] in [usual, coarse] {
            assert!((0.7..1.4).contains(&(reported / true_error)), "{all}");
        }
    }
}

fn awkward_arrangements_are_as_accurate(device: &Device) {
    type Place = fn(u32, DVec3) -> DVec3;
    let arrangements: [(&str, Place); 9] = [
        ("one place", |_, _| DVec3::new(0.3, -7.0, 0.0)),
        ("two places", |id, _| DVec3::splat(f64::from(id % 2))),
        ("an axis", |_, any| any * DVec3::X),
        ("a line", |_, any| DVec3::new(1.0, -2.0, 0.5) * any.x + 3.0),
        ("a plane", |_, any| any.with_z(0.0)),
        ("a lattice", |id, _| {
            DVec3::from([id % 16, id / 16 % 16, id / 256].map(f64::from))
        }),
        ("an outlier", |id, any| {
            any * if id == 5 { 1e11 } else { 1.0 }
        }),
        ("far from the origin", |_, any| any + 3000.0),
        ("every scale", |id, any| {
            any * f64::from(id % 50).exp2() / 1e4
        }),
    ];
    let random = &mut Random::new(7);
    for (name, place) in arrangements {
        let body = |id: u32| {
            let any = DVec3::from([(); 3].map(|()| f64::from(random.signed())));
            let [x, y, z] = place(id, any).as_vec3().to_array().map(f64::from);
            // Some have no mass.
            [x, y, z, 0.0, 0.0, 0.0, f64::from(id % 5) / 1024.0]
        };
        let at_rest = state(&(0..size_for(device)).map(body).collect::<Vec<_>>());
        for softening in ["0", "0.05"] {
            let [error, reported] = errors(device, &at_rest, softening, "0.33");
            // Along a softened line the pulls nearly cancel, and the error is a share of the rest.
            let bound = if softening == "0" { 3e-3 } else { 2e-2 };
            assert!(
                error < bound && reported < bound,
                "{name}, softening {softening}: {error} {reported}"
            );
        }
    }
}

fn runs_repeat_and_resume_exactly(device: &Device) {
    let begin = || start(device, tree(size_for(device), &[("dt", "0.05")]));
    let whole = after(&mut begin(), 4).hash();
    let mut watched = begin();
    watched.advance(1).unwrap();
    watched.readouts().unwrap();
    let half = after(&mut watched, 1);
    assert_eq!(after(&mut watched, 2).hash(), whole);
    let mut resumed = resume(device, tree(1, &[("dt", "0.05")]), &half).unwrap();
    assert_eq!(after(&mut resumed, 2).hash(), whole);
}

fn the_reported_drift_is_the_true_one(device: &Device) {
    // A coarse step makes a drift that stands out from the error of the tree's potentials.
    for (dt, expected) in [("0.002", 0.0..3e-4), ("0.1", 1e-3..1.0)] {
        let settings = [("preset", "disc"), ("softening", "0.02"), ("dt", dt)];
        let mut simulation = start(device, tree(1000, &settings));
        let total = |state: State| <[f64; 2]>::from(energy(&state, 0.02)).iter().sum::<f64>();
        let first = total(simulation.scene.state().unwrap());
        let drift = (total(after(&mut simulation, 100)) - first) / first.abs();
        let results = simulation.scene.results().unwrap();
        let reported = results["energy_drift"].as_f64().unwrap();
        assert!(expected.contains(&drift.abs()), "{dt}: {drift}");
        assert!((reported - drift).abs() < 2e-4, "{dt}: {reported} {drift}");
        assert!(results["momentum_drift"].as_f64().unwrap() < 2e-3);
    }
}

fn the_picture_has_each_body_in_one_box(device: &Device) {
    let mut simulation = start(device, tree(4000, &[]));
    simulation.overlay(0).unwrap();
    simulation.device().synchronize().unwrap();
    let overlay = simulation.overlay(0).unwrap().unwrap();
    let Overlay::Boxes(boxes) = &*overlay else {
        panic!("not boxes")
    };
    let mut counts = vec![0; boxes.len()];
    for row in simulation.scene.state().unwrap().rows() {
        let holds = |index: &usize| {
            let [low, high] = boxes[*index];
            (0..3).all(|axis| (low[axis]..high[axis]).contains(&(row[axis] as f32)))
        };
        let holders: Vec<_> = (0..boxes.len()).filter(holds).collect();
        assert_eq!(holders.len(), 1, "{row:?}");
        counts[holders[0]] += 1;
    }
    assert!(counts.iter().all(|count| (1..=4000 / 256).contains(count)));
}

fn the_footprint_covers_the_memory_in_use(device: &Device) {
    let used = |count| start(device, tree(count, &[])).device().used_bytes();
    let each = (used(2 << 14) - used(1 << 14)) >> 14;
    let promised = Solver::footprint(Variant::Tree).on_device;
    assert!(each <= promised && promised <= 300, "{each} {promised}");
}

fn labels(simulation: &mut Simulation) -> HashSet<String> {
    let label = |readout| match readout {
        Readout::Number { label, .. } => label.to_owned(),
        Readout::Text { text, .. } | Readout::Alert { text, .. } => text,
    };
    let readouts = simulation.readouts().unwrap();
    readouts.into_iter().map(label).collect()
}

#[test]
fn auto_is_exact_up_to_the_default_count_and_then_says_that_it_is_not() {
    let mut exact = start(&cpu(), Setup::new(&KIND, Default::default()));
    assert_eq!(exact.scene.agents(), max_exact_bodies(&cpu()));
    assert!(labels(&mut exact).contains("vector") && exact.overlays().is_empty());
    let mut larger = start(&cpu(), setup(&KIND, exact.scene.agents() + 1, &[]));
    assert!(labels(&mut larger).is_superset(&["tree", "Force error"].map(String::from).into()));
    assert!(larger.report().unwrap().warnings[0].contains("variant=auto takes the tree"));
}

#[test]
fn the_tree_can_be_taken_and_left_in_a_run() {
    let mut simulation = start(&cpu(), setup(&KIND, 900, &[("opening_angle", "0.5")]));
    let idle = "opening_angle=0.5 has no effect";
    assert!(simulation.report().unwrap().warnings[0].contains(idle));
    for (variant, bounds) in [("tree", 2e-4..2e-2), ("vector", 0.0..2e-4)] {
        simulation.set("variant", Value::Choice(variant)).unwrap();
        let before = simulation.scene.state().unwrap();
        let error = oracle::rms_error(&before, &after(&mut simulation, 1), 0.1, DT, 900);
        assert!(bounds.contains(&error), "{variant}: {error}");
        let is_said = labels(&mut simulation)
            .iter()
            .any(|text| text.contains(idle));
        assert_eq!(is_said, variant != "tree");
    }
}

#[test]
fn a_run_too_large_for_all_pairs_keeps_its_tree() {
    let slow = swarmfloor_compute::testing::limited(&cpu(), |info| info.processors = 1);
    let mut simulation = start(&slow, tree(150_000, &[("opening_angle", "0.6")]));
    let refusal = simulation.set("variant", Value::Choice("vector"));
    assert!(refusal.unwrap_err().to_string().contains("up to 141421"));
    assert!(labels(&mut simulation).contains("tree"));
}
