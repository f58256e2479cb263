use swarmfloor_base::params::{Kind, Value};
use swarmfloor_compute::testing::{on_cpu_and_gpu, on_every_device};

use super::*;
use crate::Simulation;
use crate::testing::{after, resume, setup, start};

on_every_device!(
    a_step_agrees_with_the_oracle,
    clumps_and_twins_agree_with_the_oracle
);
on_cpu_and_gpu!(
    runs_repeat_and_resume_exactly,
    formed_flocks_agree_with_the_oracle,
    boids_stay_in_the_box_at_both_ends_of_every_slider,
    the_pointer_attracts_and_repels,
);

fn assert_next_step_agrees(simulation: &mut Simulation) {
    let before = simulation.scene.state().unwrap();
    let (device, setup) = (simulation.device(), simulation.setup());
    let rule = params::rule(&setup.params, simulation.scene.agents());
    for variant in VARIANTS.available(device) {
        let mut twin = resume(device, setup.clone(), &before).unwrap();
        twin.set("variant", Value::Choice(variant)).unwrap();
        let error = oracle::largest_error(&rule, &before, &after(&mut twin, 1), 1100);
        assert!(
            error < 1e-4,
            "{variant}, {} boids: {error}",
            before.rows().len()
        );
    }
    let error = oracle::largest_error(&rule, &before, &after(simulation, 1), 1100);
    assert!(error < 1e-4, "{error}");
}

fn a_step_agrees_with_the_oracle(device: &Device) {
    for count in [1, 2, 31, 1009] {
        assert_next_step_agrees(&mut start(device, setup(&KIND, count, &[])));
    }
    let mut simulation = start(
        device,
        setup(&KIND, 600, &[("cohesion", "2"), ("softening", "0.2")]),
    );
    for (name, value) in [
        ("radius", 2.7),
        ("neighbours", 3.0),
        ("radius", 0.1),
        ("neighbours", 300.0),
        ("radius", 0.5),
        ("alignment", 0.0),
        ("cohesion", 0.0),
    ] {
        simulation.set(name, Value::Number(value)).unwrap();
        assert_next_step_agrees(&mut simulation);
    }
}

fn clumps_and_twins_agree_with_the_oracle(device: &Device) {
    let mut random = Random::new(5);
    let mut values = Vec::new();
    for boid in 0..900 {
        // One cell's worth, a clump across a corner of the box, and boids on exactly one spot.
        let (centre, spread) = [(4.1, 0.05), (0.0, 0.6), (5.0, 0.0)][boid % 3];
        let row = [
            centre + spread * random.signed(),
            centre + spread * random.signed(),
            random.signed(),
            random.signed(),
        ];
        values.extend(row.map(f64::from));
    }
    let state = State {
        columns: STATE_COLUMNS,
        values,
    };
    assert_next_step_agrees(&mut resume(device, setup(&KIND, 1, &[]), &state).unwrap());
}

fn formed_flocks_agree_with_the_oracle(device: &Device) {
    let mut simulation = start(
        device,
        setup(&KIND, if device.is_gpu() { 300_003 } else { 1500 }, &[]),
    );
    simulation.advance(400).unwrap();
    assert_next_step_agrees(&mut simulation);
}

fn runs_repeat_and_resume_exactly(device: &Device) {
    let run = |seed, steps| {
        after(
            &mut start(
                device,
                Setup {
                    seed,
                    ..setup(&KIND, 3000, &[])
                },
            ),
            steps,
        )
    };
    let whole = run(1, 60);
    assert_eq!(run(1, 60).hash(), whole.hash());
    assert_ne!(run(2, 60).hash(), whole.hash());
    let mut resumed = resume(device, setup(&KIND, 1, &[]), &run(1, 25)).unwrap();
    assert_eq!(after(&mut resumed, 35).hash(), whole.hash());
}

fn boids_stay_in_the_box_at_both_ends_of_every_slider(device: &Device) {
    let mut simulation = start(device, setup(&KIND, 200, &[]));
    for pick in [f64::max, f64::min] {
        for param in params::PARAMS {
            let Kind::Number { min, max } = param.kind else {
                continue;
            };
            simulation
                .set(param.name, Value::Number(pick(min, max)))
                .unwrap();
            let side = f64::from(params::rule(&simulation.setup().params, 200).side);
            for row in after(&mut simulation, 5).rows() {
                assert!(
                    row[..2].iter().all(|at| (0.0..=side).contains(at)),
                    "{}: {row:?}",
                    param.name
                );
                assert!(row[2].hypot(row[3]) <= 10.001, "{}: {row:?}", param.name);
            }
        }
    }
}

fn the_pointer_attracts_and_repels(device: &Device) {
    let near_the_pointer = |pointer| {
        let mut simulation = start(device, setup(&KIND, 1000, &[]));
        simulation.scene.point(pointer);
        after(&mut simulation, 40)
            .rows()
            .filter(|row| (row[0] - 5.0).hypot(row[1] - 5.0) < 2.0)
            .count()
    };
    let held = |repels| {
        Some(Pointer {
            position: [5.0, 5.0],
            reach: 5.0,
            repels,
        })
    };
    let free = near_the_pointer(None);
    assert!(
        near_the_pointer(held(false)) > free * 3 / 2 && near_the_pointer(held(true)) < free / 2
    );
}
