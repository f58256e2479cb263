use std::sync::Arc;

use swarmfloor_base::params::Params;
use swarmfloor_map::{BUILT_IN, Floor};

use super::*;
use crate::swarm::tests::two_halls;

fn route(floor: Floor, radius: f32) -> (Ground, Routing) {
    let ground = Ground::new(Arc::new(floor), radius);
    let routing = Routing::new(&ground, &Progress::default()).unwrap();
    (ground, routing)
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
