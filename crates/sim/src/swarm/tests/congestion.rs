//! Routes that follow the traffic.

use glam::Vec2;

use super::*;
use crate::swarm::direction::direction_of;
use crate::swarm::oracle::field_error;

on_cpu_and_gpu!(
    the_device_solves_what_fast_marching_does,
    turning_congestion_up_dissolves_a_jam_for_good,
    a_run_does_not_depend_on_how_it_is_advanced_or_watched,
    a_station_in_a_bay_is_left_as_it_is_reached,
    on_a_clear_floor_the_flow_points_at_the_goal,
);

/// Three aisles between two halls, of which the middle one is the shortest way.
fn three_aisles() -> Floor {
    let racks = [[100, 25, 120, 45], [100, 95, 120, 45]];
    floor([320, 165], &racks, [2, 45, 20, 75], [298, 45, 20, 75])
}

fn the_device_solves_what_fast_marching_does(device: &Device) {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let mut area = || {
            let [left, top] = [30 + random.below(100), random.below(110)];
            [left, top, 1 + random.below(30), 1 + random.below(30)]
        };
        let walls: Vec<Rect> = (0..12).map(|_| area()).collect();
        let mut plan = floor([203, 141], &walls, [2, 2, 20, 60], [180, 90, 20, 40]);
        let (mut lanes, mut speed) = (vec![Lane::Any; 203 * 141], vec![100; 203 * 141]);
        pixels(203, area()).for_each(|pixel| lanes[pixel as usize] = Lane::North);
        pixels(203, area()).for_each(|pixel| speed[pixel as usize] = 30);
        (plan.lanes, plan.speed) = (Some(lanes), Some(speed));
        let mut simulation = start(device, on(plan, 300, &[("radius", "0.07")]));
        for steps in [0, 400] {
            simulation.advance(steps).unwrap();
            let error = field_error(&simulation).unwrap();
            assert!(error < 0.005, "seed {seed}: {error}");
        }
    }
}

fn turning_congestion_up_dissolves_a_jam_for_good(device: &Device) {
    let mut simulation = start(device, on(three_aisles(), 500, &[("congestion", "0")]));
    let in_1000_steps = |simulation: &mut Simulation| {
        let before = deliveries(simulation);
        simulation.advance(1000).unwrap();
        deliveries(simulation) - before
    };
    let speed = |simulation: &Simulation| {
        let results = simulation.scene.results().unwrap();
        results["speed_share"].as_f64().unwrap()
    };
    let highest_cost = |simulation: &Simulation| {
        let costs = swarm(simulation).routes.fields.costs.to_vec().unwrap();
        let open = costs.iter().map(|cost| cost.x).filter(|&cost| cost < 1e9);
        open.fold(0.0, f32::max)
    };
    simulation.advance(1500).unwrap();
    let (jammed, slow) = (in_1000_steps(&mut simulation), speed(&simulation));
    assert!(
        highest_cost(&simulation) < 2.0,
        "at 0, traffic costs nothing"
    );

    simulation.set("congestion", Setting::Number(1.0)).unwrap();
    simulation.advance(1000).unwrap();
    let flowing = [(); 3].map(|()| in_1000_steps(&mut simulation));
    assert!(
        flowing.iter().all(|&count| count * 2 > jammed * 3),
        "{flowing:?} against {jammed}"
    );
    assert!(speed(&simulation) > 1.5 * slow);
}

fn a_station_in_a_bay_is_left_as_it_is_reached(device: &Device) {
    let (wide, bay) = ([10, 2, 140, 10], [60, 130, 40, 28]);
    for (pick_up, drop_off) in [(wide, bay), (bay, wide)] {
        let plan = carved([160, 160], &[[1, 1, 158, 129], bay], pick_up, &[drop_off]);
        let mut simulation = start(device, on(plan, 500, &[]));
        simulation.advance(1500).unwrap();
        let before = deliveries(&simulation);
        let state = after(&mut simulation, 1500);
        // It has room for about 200.
        let in_the_bay = state.rows().filter(|row| row[1] < 1.5).count();
        let delivered = deliveries(&simulation) - before;
        assert!(
            in_the_bay < 130 && delivered > 300,
            "{in_the_bay}, {delivered}"
        );
    }
}

fn a_run_does_not_depend_on_how_it_is_advanced_or_watched(device: &Device) {
    // With a passage to take turns in.
    let setup = || on(two_halls([300, 200], 8), 200, &[("radius", "0.1")]);
    let whole = after(&mut start(device, setup()), 700).hash();
    let mut watched = start(device, setup());
    for overlay in (0..OVERLAYS.len()).cycle().take(100) {
        watched.advance(7).unwrap();
        watched.readouts().unwrap();
        watched.overlay(overlay).unwrap();
        watched.scene.results().unwrap();
    }
    assert_eq!(watched.scene.state().unwrap().hash(), whole);
}

fn on_a_clear_floor_the_flow_points_at_the_goal(device: &Device) {
    let plan = floor([900, 700], &[], [440, 340, 20, 20], [10, 10, 20, 20]);
    let simulation = start(device, on(plan, 1, &[("radius", "0.1")]));
    let routes = &swarm(&simulation).routes;
    let (columns, bytes) = (routes.routing.coarse.columns, routes.fields.bytes.to_vec());
    let mut checked = 0;
    for (cell, bytes) in (bytes.unwrap().chunks(routes.routing.bytes_per_cell())).enumerate() {
        let place = Vec2::new((cell % columns) as f32, (cell / columns) as f32);
        let to_goal = Vec2::new(22.5, 17.5) - (place + 0.5) * routes.cell_size();
        if (5.0..15.0).contains(&to_goal.length()) {
            let angle = direction_of(bytes[1] & 15).angle_to(to_goal);
            assert!(angle.abs() < 22f32.to_radians(), "at {place}");
            checked += 1;
        }
    }
    assert!(checked > 1000);
}

#[test]
fn the_cost_overlay_shows_a_jam_and_leaves_an_empty_floor_clear() {
    let mut simulation = start(&cpu(), on(two_halls([300, 200], 20), 400, &[]));
    let index = OVERLAYS
        .iter()
        .position(|&kind| kind == overlays::ROUTE_COST);
    let mut cost_at = |steps, [x, y]: [f32; 2]| {
        simulation.advance(steps).unwrap();
        let overlay = simulation.overlay(index.unwrap()).unwrap().unwrap();
        let Overlay::Heat(heat) = &*overlay else {
            panic!("the cost is no heat map");
        };
        let cells_per_metre = heat.columns as f32 / heat.extent[0];
        let [column, row] = [x, y].map(|along| (along * cells_per_metre) as u32);
        heat.values[(row * heat.columns + column) as usize]
    };
    let (before_the_corridor, out_of_the_way) = ([5.5, 5.0], [1.0, 9.0]);
    assert!(cost_at(0, before_the_corridor) < 0.1);
    assert!(cost_at(1500, before_the_corridor) > 1.0 + cost_at(0, out_of_the_way));
}
