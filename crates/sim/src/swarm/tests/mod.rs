mod congestion;
mod floors;
mod passages;
mod trouble;

use swarmfloor_base::params::{Kind, Value as Setting};
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_kernels::abi::swarm::KEY_LOADED;
use swarmfloor_map::{Cell, Lane};

use self::floors::{Rect, carved, pixels};
pub(crate) use self::floors::{floor, two_halls};
use super::checks::{are_clear_of_walls, keep_apart};
use super::*;
use crate::Simulation;
use crate::testing::{after, resume, setup, start};

on_cpu_and_gpu!(
    counterflow_in_a_narrow_corridor_never_dies,
    agents_keep_apart_in_a_jam,
    no_agent_enters_a_wall_at_any_slider_value,
    runs_repeat_in_either_memory,
    agents_under_a_new_wall_move_and_traffic_goes_round,
    a_door_too_narrow_for_constant_memory_is_still_used,
);

fn on(floor: Floor, agents: u32, settings: &[(&str, &str)]) -> Setup {
    Setup {
        floor: Some(Arc::new(floor)),
        ..setup(&KIND, agents, settings)
    }
}

fn swarm(simulation: &Simulation) -> &Swarm {
    (&*simulation.scene as &dyn Any).downcast_ref().unwrap()
}

fn deliveries(simulation: &Simulation) -> u64 {
    simulation.scene.results().unwrap()["deliveries"]
        .as_u64()
        .unwrap()
}

/// Over the next `steps`.
fn deliveries_by_agent(simulation: &mut Simulation, steps: u64) -> Vec<u32> {
    let agents = simulation.scene.agents() as usize;
    let (mut counts, mut was_loaded) = (vec![0; agents], vec![false; agents]);
    for _ in 0..steps / 40 {
        simulation.advance(40).unwrap();
        let particles = &swarm(simulation).particles;
        let (_, keys) = particles.download(|key| key >> KEY_ID_SHIFT).unwrap();
        for (id, key) in keys.into_iter().enumerate() {
            let loaded = key & KEY_LOADED != 0;
            counts[id] += u32::from(was_loaded[id] && !loaded);
            was_loaded[id] = loaded;
        }
    }
    counts
}

fn counterflow_in_a_narrow_corridor_never_dies(device: &Device) {
    for corridor in [15, 26] {
        counterflow_never_dies(device, corridor);
    }
}

fn counterflow_never_dies(device: &Device, corridor: u32) {
    let mut simulation = start(device, on(two_halls([400, 240], corridor), 500, &[]));
    assert!(corridor as f32 * 0.05 <= 6.0 * swarm(&simulation).rule.diameter);
    let (mut totals, mut was_loaded, mut delivered_late) =
        (Vec::new(), vec![false; 500], [false; 500]);
    while simulation.steps() < 20_000 {
        simulation.advance(100).unwrap();
        let (_, keys) = swarm(&simulation)
            .particles
            .download(|key| key >> KEY_ID_SHIFT)
            .unwrap();
        for (id, key) in keys.into_iter().enumerate() {
            let loaded = key & KEY_LOADED != 0;
            delivered_late[id] |= simulation.steps() > 10_000 && was_loaded[id] && !loaded;
            was_loaded[id] = loaded;
        }
        if simulation.steps().is_multiple_of(4000) {
            totals.push(deliveries(&simulation));
        }
    }
    let (second, last) = (totals[1] - totals[0], totals[4] - totals[3]);
    assert!(second > 0 && last * 10 >= second * 8, "{totals:?}");
    assert!(
        delivered_late
            .iter()
            .filter(|&&delivered| delivered)
            .count()
            >= 450,
        "{totals:?}"
    );
}

fn agents_keep_apart_in_a_jam(device: &Device) {
    // Everyone makes for one pixel in a corner.
    let plan = floor([200, 150], &[], [0, 0, 1, 1], [199, 149, 1, 1]);
    let mut simulation = start(device, on(plan, 500, &[]));
    let radius = swarm(&simulation).radius();
    assert!((500.0 * std::f32::consts::PI * radius * radius / 75.0 - 0.1).abs() < 1e-4);
    for steps in [0, 500, 1500] {
        assert!(keep_apart(&after(&mut simulation, steps), radius));
    }
    let before = deliveries(&simulation);
    simulation.advance(1500).unwrap();
    assert!(deliveries(&simulation) > before + 50);
}

fn no_agent_enters_a_wall_at_any_slider_value(device: &Device) {
    let mut random = Random::new(3);
    let mut walls: Vec<Rect> = (0..40)
        .map(|_| {
            [
                random.below(150),
                random.below(100),
                1,
                1 + random.below(20),
            ]
        })
        .collect();
    // A sealed pocket, and a diagonal wall whose pixels touch only at their corners.
    walls.extend([
        [60, 40, 30, 1],
        [60, 69, 30, 1],
        [60, 40, 1, 30],
        [89, 40, 1, 30],
    ]);
    walls.extend((0..60).map(|along| [100 + along, 60 - along, 1, 1]));
    let plan = floor([160, 120], &walls, [2, 100, 20, 18], [135, 60, 20, 20]);
    for radius in ["0.004", "0.06"] {
        let mut simulation = start(device, on(plan.clone(), 300, &[("radius", radius)]));
        let radius = swarm(&simulation).radius();
        let mut before = simulation.scene.state().unwrap();
        assert!(
            !before
                .rows()
                .any(|row| (3.0..4.5).contains(&row[0]) && (2.5..4.0).contains(&row[1]))
        );
        for _ in 0..30 {
            for param in params::PARAMS.iter().filter(|param| param.live) {
                if let Kind::Number { min, max } = param.kind {
                    simulation
                        .set(
                            param.name,
                            Setting::Number([min, max][random.below(2) as usize]),
                        )
                        .unwrap();
                }
            }
            for _ in 0..10 {
                let state = after(&mut simulation, 1);
                assert!(are_clear_of_walls(&plan, &state, radius));
                // Too short a move to have crossed a wall that both of its ends are clear of.
                let mut moves = state.rows().zip(before.rows());
                assert!(
                    moves
                        .all(|(to, from)| (to[0] - from[0]).hypot(to[1] - from[1]) < radius.into())
                );
                before = state;
            }
            assert!(keep_apart(&before, radius));
        }
    }
}

fn runs_repeat_in_either_memory(device: &Device) {
    let run = |memory, seed| {
        let setup = Setup {
            seed,
            ..on(two_halls([300, 200], 30), 2000, &[("flow_memory", memory)])
        };
        let mut simulation = start(device, setup);
        assert_eq!(simulation.scene.results().unwrap()["flow_memory"], memory);
        after(&mut simulation, 150).hash()
    };
    let first = run("constant", 1);
    assert_eq!([run("constant", 1), run("global", 1)], [first; 2]);
    assert_ne!(run("constant", 2), first);
}

fn edit(simulation: &mut Simulation, floor: Floor) -> Result<()> {
    let job = simulation.scene.floor_job(Arc::new(floor)).unwrap();
    simulation.adopt_floor(job(&Progress::default())?)
}

fn agents_under_a_new_wall_move_and_traffic_goes_round(device: &Device) {
    let with = |walls: &[Rect]| floor([240, 160], walls, [5, 60, 20, 40], [215, 60, 20, 40]);
    let mut simulation = start(device, on(with(&[]), 400, &[]));
    let radius = swarm(&simulation).radius();
    let before = after(&mut simulation, 50);
    edit(&mut simulation, with(&[[100, 0, 30, 120]])).unwrap();
    let moved = simulation.scene.state().unwrap();
    assert!(are_clear_of_walls(
        &with(&[[100, 0, 30, 120]]),
        &moved,
        radius
    ));
    assert!(keep_apart(&moved, radius));
    assert!(
        moved
            .rows()
            .zip(before.rows())
            .all(|(to, from)| (to[0] - from[0]).hypot(to[1] - from[1]) < 2.5)
    );
    // The two crowds first meet head on in the gap, and can take thousands of steps to form lanes.
    simulation.advance(9000).unwrap();
    assert!(deliveries(&simulation) > 1200);

    assert!(edit(&mut simulation, with(&[[0, 0, 240, 160]])).is_err());
    edit(&mut simulation, with(&[[100, 0, 30, 160]])).unwrap();
    assert!(
        simulation
            .scene
            .readouts()
            .unwrap()
            .iter()
            .any(|readout| matches!(readout, Readout::Alert { .. }))
    );
    assert!(are_clear_of_walls(
        &with(&[[100, 0, 30, 160]]),
        &after(&mut simulation, 100),
        radius,
    ));
}

fn a_door_too_narrow_for_constant_memory_is_still_used(device: &Device) {
    let plan = floor(
        [1500, 1000],
        &[[60, 0, 2, 40], [60, 45, 2, 955]],
        [20, 30, 10, 10],
        [90, 50, 10, 10],
    );
    let state = State {
        columns: STATE_COLUMNS,
        values: vec![6.0, 45.0, 0.0, 0.0],
    };
    let mut simulation = resume(device, on(plan, 1, &[("radius", "0.05")]), &state).unwrap();
    simulation.advance(2000).unwrap();
    assert_eq!(simulation.scene.results().unwrap()["flow_memory"], "global");
    assert!(deliveries(&simulation) >= 3);
}

#[test]
fn an_agent_alone_gets_out_of_every_nook() {
    for seed in 0..6 {
        let mut random = Random::new(seed);
        let wall = |_| {
            let (length, place) = (5 + random.below(60), [random.below(530), random.below(430)]);
            if random.below(2) == 0 {
                [place[0], place[1], length, 1]
            } else {
                [place[0], place[1], 1, length]
            }
        };
        let walls: Vec<Rect> = (0..250).map(wall).collect();
        let plan = floor([600, 500], &walls, [0, 470, 30, 30], [570, 470, 30, 30]);
        let mut simulation = start(
            &cpu(),
            Setup {
                seed,
                ..on(plan, 24, &[("radius", "0.1")])
            },
        );
        let mut picked_up = [false; 24];
        for _ in 0..30 {
            simulation.advance(100).unwrap();
            let (_, keys) = swarm(&simulation)
                .particles
                .download(|key| key >> KEY_ID_SHIFT)
                .unwrap();
            picked_up
                .iter_mut()
                .zip(keys)
                .for_each(|(picked_up, key)| *picked_up |= key & KEY_LOADED != 0);
        }
        assert_eq!(picked_up, [true; 24], "seed {seed}");
    }
}

#[test]
fn a_count_that_cannot_fit_says_how_many_would() {
    let try_with = |agents| {
        Simulation::start(
            &cpu(),
            on(two_halls([100, 60], 20), agents, &[("radius", "0.2")]),
            &Progress::default(),
        )
    };
    let message = format!("{:#}", try_with(5000).err().unwrap());
    let fit: u32 = message.rsplit(' ').nth(1).unwrap().parse().unwrap();
    assert!(keep_apart(
        &try_with(fit).unwrap().scene.state().unwrap(),
        0.22
    ));
    assert!(try_with(fit + 1).is_err());
}

#[test]
fn the_automatic_radius_shrinks_until_agents_get_through() {
    let (progress, plan) = (Progress::default(), two_halls([200, 120], 10));
    let mut simulation = Simulation::start(&cpu(), on(plan, 2, &[]), &progress).unwrap();
    assert_eq!(progress.take_warnings().len(), 1);
    simulation.advance(1000).unwrap();
    assert!(deliveries(&simulation) > 0);
}

#[test]
fn a_few_large_agents_keep_delivering_among_racks() {
    let mut simulation = start(&cpu(), setup(&KIND, 100, &[]));
    simulation.advance(3000).unwrap();
    let first_half = deliveries(&simulation);
    simulation.advance(3000).unwrap();
    assert!(
        first_half > 200 && (deliveries(&simulation) - first_half) * 10 > first_half * 8,
        "{first_half}"
    );
}

#[test]
fn traffic_goes_round_a_short_cut_that_is_single_file() {
    let plan = floor(
        [240, 160],
        &[[90, 30, 60, 46], [90, 84, 60, 76]],
        [5, 60, 20, 40],
        [215, 60, 20, 40],
    );
    let mut simulation = start(&cpu(), on(plan, 60, &[("radius", "0.12")]));
    simulation.advance(3000).unwrap();
    assert!(deliveries(&simulation) > 150, "{}", deliveries(&simulation));
}

#[test]
fn a_start_that_is_sealed_in_or_overlaps_is_announced() {
    let plan = floor([100, 60], &[[70, 0, 2, 60]], [5, 5, 9, 9], [50, 5, 9, 9]);
    let state = State {
        columns: STATE_COLUMNS,
        values: [4.5, 1.0, 0.0, 0.0].repeat(2),
    };
    let progress = Progress::default();
    Simulation::resume(&cpu(), on(plan, 1, &[("radius", "0.1")]), &state, &progress).unwrap();
    let warnings = progress.take_warnings();
    assert!(
        warnings[0].contains("row 1") && warnings[1].contains("overlap"),
        "{warnings:?}"
    );
}

#[test]
fn lanes_and_slow_zones_are_obeyed() {
    // A ring round a block, whose short side is a slow lane to the east.
    let mut plan = floor(
        [240, 160],
        &[[60, 30, 120, 90]],
        [5, 5, 20, 20],
        [215, 5, 20, 20],
    );
    let (mut lanes, mut speed) = (vec![Lane::Any; 240 * 160], vec![100; 240 * 160]);
    for pixel in pixels(240, [100, 0, 40, 30]) {
        (lanes[pixel as usize], speed[pixel as usize]) = (Lane::East, 50);
    }
    (plan.lanes, plan.speed) = (Some(lanes), Some(speed));
    let mut simulation = start(&cpu(), on(plan, 60, &[("radius", "0.1")]));
    let mut seen = 0;
    for _ in 0..300 {
        for row in after(&mut simulation, 10)
            .rows()
            .filter(|row| (5.1..6.9).contains(&row[0]) && row[1] > 6.5)
        {
            assert!(row[2] >= 0.0 && row[2].hypot(row[3]) < 0.751, "{row:?}");
            seen += 1;
        }
    }
    assert!(seen > 100 && deliveries(&simulation) > 120);
}

#[test]
fn state_is_in_the_map_frame_and_reads_back() {
    let mut plan = two_halls([200, 120], 30);
    plan.origin = [500_000.0, -20.0, 1.0];
    let state = after(&mut start(&cpu(), on(plan.clone(), 100, &[])), 20);
    assert!(are_clear_of_walls(&plan, &state, 0.1));
    let read_back = resume(&cpu(), on(plan.clone(), 1, &[]), &state)
        .unwrap()
        .scene
        .state()
        .unwrap();
    assert!(
        read_back
            .values
            .iter()
            .zip(&state.values)
            .all(|(a, b)| (a - b).abs() < 1e-9)
    );

    let outside = State {
        columns: STATE_COLUMNS,
        values: vec![0.0; 4],
    };
    assert!(
        format!(
            "{:#}",
            resume(&cpu(), on(plan, 1, &[("radius", "0.1")]), &outside)
                .err()
                .unwrap()
        )
        .contains("row 1")
    );
}
