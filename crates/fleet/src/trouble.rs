//! What to tell the user of robots that get nowhere.

use std::collections::HashMap;

use swarmfloor_kernels::abi::fleet::{FleetStats, LOST, NO_GOAL, Robot};

use super::engine::PATIENCE;
use super::site::Site;

/// Whether there is no route from where a robot is to its goal.
pub fn is_lost(robot: &Robot) -> bool {
    u32::from(robot.course.level) == LOST && robot.job.goal != NO_GOAL
}

/// Whether, after `steps` steps, a robot with a route has come no nearer to its goal for `PATIENCE`.
pub fn is_stuck(Robot { job, course, .. }: &Robot, steps: u32) -> bool {
    u32::from(course.level) != LOST && steps - course.advanced_at.max(job.goal_since) >= PATIENCE
}

/// Whether an escort has found that a robot cannot get on, however the others move.
pub fn is_locked_in(Robot { course, .. }: &Robot) -> bool {
    course.failed_at > course.advanced_at
}

impl Site {
    /// If robots that stand on `cells` leave too few free for each to reach every goal: what to
    /// say, and where the passage is, in floor metres.
    pub fn impasse(&self, cells: impl IntoIterator<Item = u32>) -> Option<(String, [f32; 2])> {
        let topology = self.topology();
        let count = |cells: &mut dyn Iterator<Item = u32>| {
            let mut counts = HashMap::<u32, u32>::new();
            for cell in cells {
                *counts.entry(topology.regions[cell as usize]).or_default() += 1;
            }
            counts
        };
        topology.tightest.first_key_value()?;
        let (robots, room) = (
            count(&mut cells.into_iter()),
            count(&mut self.start_cells.iter().copied()),
        );
        topology.tightest.iter().find_map(|(region, passage)| {
            let (robots, most) = (*robots.get(region)?, room[region] - passage.holes_needed);
            let text = format!(
                "{robots} robots cannot all pass each other in the one-lane passage at {}, so some may \
                 never reach their goals. That part of the floor has room for {most} to do so",
                self.describe(passage.cell)
            );
            (robots > most).then(|| (text, self.grid.centre(passage.cell)))
        })
    }
}

/// What keeps robots from their goals, and where, in floor metres.
pub fn troubles(site: &Site, stats: &FleetStats) -> Vec<(String, [f32; 2])> {
    let robots = |count| {
        if count == 1 {
            "1 robot has".to_owned()
        } else {
            format!("{count} robots have")
        }
    };
    let at = |place, text: String| {
        let cell = site.grid.cell(place);
        (
            format!("{text} at {}", site.describe(cell)),
            site.grid.centre(cell),
        )
    };
    let lost = (stats.lost > 0).then(|| {
        at(
            stats.lost_place,
            format!(
                "{} an unreachable goal; one such goal is",
                robots(stats.lost)
            ),
        )
    });
    let stuck = (stats.stuck > 0).then(|| {
        let text = format!(
            "{} made no progress for {PATIENCE} steps or more; the longest stuck is",
            robots(stats.stuck)
        );
        at(stats.most_stuck as u32, text)
    });
    lost.into_iter().chain(stuck).collect()
}
