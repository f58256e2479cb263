use std::sync::Arc;

use glam::Vec2;
use swarmfloor_base::params::Params;
use swarmfloor_map::{BUILT_IN, Floor};

use super::*;
use crate::swarm::direction::direction_of;
use crate::swarm::tests::{floor, two_halls};

fn route(floor: Floor, radius: f32) -> (Ground, Routing) {
    let ground = Ground::new(Arc::new(floor), radius);
    let routing = Routing::new(&ground, &Progress::default()).unwrap();
    (ground, routing)
}

#[test]
fn on_a_clear_floor_the_flow_points_at_the_goal() {
    let (ground, routing) = route(
        floor([900, 700], &[], [440, 340, 20, 20], [10, 10, 20, 20]),
        0.1,
    );
    let coarse = &routing.coarse;
    let metres = coarse.side as f32 / ground.pixels_per_metre();
    let mut checked = 0;
    for (cell, bytes) in routing.fields.chunks(routing.bytes_per_cell()).enumerate() {
        let centre = (Vec2::new(
            (cell % coarse.columns) as f32,
            (cell / coarse.columns) as f32,
        ) + 0.5)
            * metres;
        let to_goal = Vec2::new(22.5, 17.5) - centre;
        if (5.0..15.0).contains(&to_goal.length()) {
            assert!(
                direction_of(bytes[1] & 15).angle_to(to_goal).abs() < 22f32.to_radians(),
                "at {centre}"
            );
            checked += 1;
        }
    }
    assert!(checked > 1000);
}

#[test]
fn fields_leave_constant_memory_only_for_a_door_that_coarse_cells_would_close() {
    assert!(
        route(two_halls([1600, 1000], 60), 0.05)
            .1
            .fits_constant_memory()
    );
    assert!(
        !route(two_halls([1600, 1000], 6), 0.05)
            .1
            .fits_constant_memory()
    );
}

#[test]
fn every_built_in_plan_fits_constant_memory_and_strands_no_pixel() {
    for plan in BUILT_IN {
        let floor = swarmfloor_map::Plan::built_in(plan, &Progress::default())
            .unwrap()
            .floor(&Params::default(), &Progress::default())
            .unwrap();
        let (ground, routing) = route(floor, 0.08);
        assert!(routing.fits_constant_memory(), "{}", plan.name);
        let routed = routing
            .pixels
            .iter()
            .filter(|&word| word & 7 >= GROUND_OPEN)
            .count();
        assert_eq!(routed, ground.home_pixels, "{}", plan.name);
        assert!(!ground.arrivals.iter().any(Vec::is_empty), "{}", plan.name);
    }
}
