use std::f64::consts::TAU;

use swarmfloor_base::params::Value as Setting;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu, on_every_device};

use super::*;
use crate::testing::{after, resume, setup, start};

on_every_device!(
    every_variant_agrees_with_the_oracle,
    extreme_states_stay_finite_and_right,
    a_step_in_slices_gives_the_same_bits
);
on_cpu_and_gpu!(
    a_two_body_orbit_closes,
    a_plummer_sphere_keeps_its_energy,
    runs_repeat_and_resume_exactly
);

pub(super) fn state(rows: &[[f64; 7]]) -> State {
    State {
        columns: KIND.state_columns,
        values: rows.concat(),
    }
}

fn assert_every_variant_agrees(device: &Device, at_rest: &State, softening: &str) {
    // A tree of one leaf is exact too.
    let is_exact = |variant: &&str| *variant != TREE || at_rest.rows().len() <= 8;
    for variant in VARIANTS.available(device).into_iter().filter(is_exact) {
        let setup = setup(&KIND, 1, &[("variant", variant), ("softening", softening)]);
        let moved = after(&mut resume(device, setup, at_rest).unwrap(), 1);
        let error = oracle::largest_error(at_rest, &moved, softening.parse().unwrap(), 0.001, 2000);
        assert!(
            error < 1e-4,
            "{variant}, {} bodies: {error}",
            at_rest.rows().len()
        );
    }
}

fn every_variant_agrees_with_the_oracle(device: &Device) {
    // Odd and even numbers of tiles, at both warp sizes.
    let large: &[u32] = if device.is_gpu() {
        &[16_384, 70_001]
    } else {
        &[]
    };
    for &count in [1, 2, 7, 521, 1031].iter().chain(large) {
        let at_rest = oracle::at_rest(
            start(&cpu(), setup(&KIND, count, &[]))
                .scene
                .state()
                .unwrap(),
        );
        assert_every_variant_agrees(device, &at_rest, "0.1");
    }
}

fn extreme_states_stay_finite_and_right(device: &Device) {
    let body = |x: f32, mass: f32| [x.into(), 0.0, 0.0, 0.0, 0.0, 0.0, mass.into()];
    for rows in [
        vec![body(0.0, 1e9), body(0.0, 1.0), body(3.0, 0.0)],
        vec![body(0.0, 1.0), body(1e-3, 1.0), body(1e3, 1.0)],
        vec![body(1e11, 1.0), body(0.0, 1.0), body(0.01, 1.0)],
        vec![body(-1e9, 1e12), body(1e9, 1e11)],
        vec![body(0.0, 1e-15), body(1e-6, 1e-15)],
        vec![body(0.0, 0.0), body(1.0, 0.0)],
    ] {
        assert_every_variant_agrees(device, &state(&rows), "0");
    }
}

fn a_two_body_orbit_closes(device: &Device) {
    // Equal masses at the far end of an ellipse with a = 1 and e = 0.5, whose period is 2π.
    let speed = (1.0f64 / 3.0).sqrt() / 2.0;
    let begin = state(&[
        [0.75, 0.0, 0.0, 0.0, speed, 0.0, 0.5],
        [-0.75, 0.0, 0.0, 0.0, -speed, 0.0, 0.5],
    ]);
    let dt = (TAU / 2000.0).to_string();
    let mut simulation = resume(
        device,
        setup(&KIND, 1, &[("softening", "0"), ("dt", &dt)]),
        &begin,
    )
    .unwrap();
    assert!((after(&mut simulation, 1000).values[0] + 0.25).abs() < 1e-3);
    let end = after(&mut simulation, 1000);
    assert!(
        end.values
            .iter()
            .zip(&begin.values)
            .all(|(end, begin)| (end - begin).abs() < 1e-3),
        "{end:?}"
    );
}

pub(super) fn energy(state: &State, softening: f64) -> (f64, f64) {
    let rows: Vec<_> = state.rows().collect();
    let kinetic = rows
        .iter()
        .map(|row| row[6] * DVec3::from_slice(&row[3..]).length_squared() / 2.0)
        .sum();
    let pairs = (0..rows.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let distance = |a: usize, b: usize| {
        DVec3::from_slice(rows[a])
            .distance(DVec3::from_slice(rows[b]))
            .hypot(softening)
    };
    (
        kinetic,
        pairs
            .map(|(a, b)| -rows[a][6] * rows[b][6] / distance(a, b))
            .sum(),
    )
}

fn a_plummer_sphere_keeps_its_energy(device: &Device) {
    let count = if device.is_gpu() { 16_384 } else { 400 };
    let mut simulation = start(device, setup(&KIND, count, &[("preset", "plummer")]));
    let (kinetic, potential) = energy(&simulation.scene.state().unwrap(), 0.1);
    assert!(
        (kinetic - 0.25).abs() < 0.03 && (potential + 0.5).abs() < 0.06,
        "{kinetic} {potential}"
    );
    let (end_kinetic, end_potential) = energy(&after(&mut simulation, 10_000), 0.1);
    let drift = (end_kinetic + end_potential - kinetic - potential) / (kinetic + potential).abs();
    assert!(drift.abs() < 1e-3, "{drift}");
    let results = simulation.scene.results().unwrap();
    assert!(
        (results["energy_drift"].as_f64().unwrap() - drift).abs() < 1e-6,
        "{results:?} {drift}"
    );
    assert!(results["momentum_drift"].as_f64().unwrap() < 1e-5);
}

fn runs_repeat_and_resume_exactly(device: &Device) {
    let count = if device.is_gpu() { 9001 } else { 701 };
    let run = |steps| after(&mut start(device, setup(&KIND, count, &[])), steps);
    let whole = run(20).hash();
    assert_eq!(run(20).hash(), whole);
    assert_eq!(
        after(
            &mut resume(device, setup(&KIND, 1, &[]), &run(8)).unwrap(),
            12
        )
        .hash(),
        whole
    );
}

#[test]
fn the_live_drift_sees_a_coarse_step() {
    let mut simulation = start(
        &cpu(),
        setup(&KIND, 200, &[("preset", "disc"), ("softening", "0.01")]),
    );
    simulation.set("dt", Setting::Number(0.1)).unwrap();
    simulation.advance(50).unwrap();
    simulation.scene.readouts().unwrap();
    let Readout::Number { value, .. } = simulation.scene.readouts().unwrap()[0] else {
        panic!()
    };
    assert!(value.abs() > 1000.0);
    assert_eq!(
        value,
        simulation.scene.results().unwrap()["energy_drift"]
            .as_f64()
            .unwrap()
            * 1e6
    );
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    let mut simulation = start(&cpu(), setup(&KIND, 5, &[]));
    assert!(
        simulation
            .set("variant", Setting::Choice("tiled"))
            .unwrap_err()
            .to_string()
            .contains("needs a GPU")
    );
    let error = resume(
        &cpu(),
        setup(&KIND, 1, &[]),
        &state(&[[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0]]),
    )
    .err()
    .unwrap();
    assert!(format!("{error:#}").contains("row 1: the mass -1 is negative"));
}

fn a_step_in_slices_gives_the_same_bits(device: &Device) {
    let count = if device.is_gpu() { 70_001 } else { 1031 };
    for variant in VARIANTS.available(device) {
        let outcomes = [u64::MAX, u64::from(count).pow(2) / 7].map(|max_pairs| {
            let mut simulation = start(device, setup(&KIND, count, &[("variant", variant)]));
            let scene: &mut dyn std::any::Any = &mut *simulation.scene;
            scene.downcast_mut::<Nbody>().unwrap().bodies.max_pairs = max_pairs;
            simulation.advance(1).unwrap();
            let report = simulation.report().unwrap();
            (report.state_hash, report.results)
        });
        assert_eq!(outcomes[0], outcomes[1], "{variant}");
    }
}
