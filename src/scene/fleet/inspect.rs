//! Looking into a running fleet: which robot is under the pointer, and what holds one up.

use std::any::Any;

use anyhow::Result;

use super::Fleet;
use super::grid::Grid;
use crate::abi::fleet::{
    Inspect, Inspection, LONGEST_QUEUE, LONGEST_ROUTE, Locate, NO_ROBOT, Robot,
};
use crate::compute::Buffer;
use crate::scene::Simulation;

/// The farthest that the pointer finds a robot, in cells.
const LONGEST_REACH: f32 = 8.0;

/// The buffers for one fleet's questions.
pub struct Inspector {
    occupants: Buffer<u32>,
    found: Buffer<Inspection>,
    route: Buffer<u32>,
    queue: Buffer<u32>,
    seen: Buffer<Robot>,
}

#[derive(Clone, Copy, Default)]
pub struct Question {
    /// A place in floor metres, and how far from it a robot may be.
    pub pointer: Option<([f64; 2], f64)>,
    pub followed: Option<u32>,
    /// See `Drawing::blend`.
    pub blend: f32,
}

#[derive(Default)]
pub struct Findings {
    pub hovered: Option<Sighting>,
    /// The followed robot, and then each that stands where the one before is waiting to go.
    pub queue: Vec<Sighting>,
    /// The last in the queue waits for an earlier one.
    pub is_ring: bool,
    /// The cells still ahead of the followed robot, in floor metres.
    pub route: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub struct Sighting {
    pub id: u32,
    pub robot: Robot,
    /// Where it is drawn, and where it is headed, in floor metres.
    pub place: [f64; 2],
    pub goal: [f64; 2],
}

impl Fleet {
    pub fn of(simulation: &Simulation) -> Option<&Self> {
        (&*simulation.scene as &dyn Any).downcast_ref()
    }

    /// The name of the station that a robot is headed for.
    pub fn station_of(&self, robot: &Robot) -> Option<&str> {
        let site = self.site();
        let goal = site
            .goals
            .get(robot.goal as usize)
            .filter(|_| site.problem.is_none())?;
        Some(&site.floor.stations[goal.station as usize].name)
    }

    /// Waits for the device. `kept` holds the buffers between questions.
    pub fn inspect(&self, kept: &mut Option<Inspector>, question: Question) -> Result<Findings> {
        let (device, grid, world) = (&self.device, &self.site().grid, self.engine.world());
        let cells = grid.cells() as usize;
        kept.take_if(|kept| {
            kept.occupants.len() != cells || !kept.found.device().is_same_stream(device)
        });
        let what = "following a robot";
        let buffers = match kept {
            Some(buffers) => buffers,
            none => none.insert(Inspector {
                occupants: device.zeros(cells, what)?,
                found: device.zeros(1, what)?,
                route: device.zeros(LONGEST_ROUTE as usize, what)?,
                queue: device.zeros(LONGEST_QUEUE as usize, what)?,
                seen: device.zeros(LONGEST_QUEUE as usize + 1, what)?,
            }),
        };
        let (count, robots) = (self.engine.count(), self.engine.robots.input());
        let ([x, y], reach) = question.pointer.unwrap_or_default();
        device.launch(
            count,
            Locate {
                grid: world.grid(),
                robots,
                count,
                occupants: buffers.occupants.output(),
            },
        )?;
        let inspect = Inspect {
            grid: world.grid(),
            routes: world.routes(),
            robots,
            count,
            occupants: buffers.occupants.input(),
            turns: world.turns.into(),
            followed: question.followed.unwrap_or(NO_ROBOT),
            pointer: [x, grid.top - y]
                .map(|metres| (metres / grid.cell_size).clamp(-1e6, 1e6) as f32),
            reach: ((reach / grid.cell_size) as f32).min(LONGEST_REACH),
            blend: question.blend,
            found: buffers.found.output(),
            route: buffers.route.output(),
            queue: buffers.queue.output(),
            seen: buffers.seen.output(),
        };
        device.launch(1, inspect)?;
        buffers.read(grid, question.blend)
    }
}

impl Inspector {
    fn read(&self, grid: &Grid, blend: f32) -> Result<Findings> {
        let (found, seen) = (self.found.to_vec()?[0], self.seen.to_vec()?);
        let centre = |place| grid.centre(grid.cell(place)).map(f64::from);
        let sighting = |id, robot: Robot| {
            let [from, to] = [robot.previous_place, robot.place].map(centre);
            let place = [0, 1].map(|axis| from[axis] + f64::from(blend) * (to[axis] - from[axis]));
            Sighting {
                id,
                robot,
                place,
                goal: centre(robot.goal_place),
            }
        };
        let ids = self.queue.to_vec()?;
        let ids = &ids[..found.queue as usize];
        let repeat = (1..ids.len()).find(|&index| ids[..index].contains(&ids[index]));
        let queue = ids[..repeat.unwrap_or(ids.len())].iter().zip(&seen);
        Ok(Findings {
            hovered: (found.hovered != NO_ROBOT)
                .then(|| sighting(found.hovered, seen[LONGEST_QUEUE as usize])),
            queue: queue.map(|(&id, &robot)| sighting(id, robot)).collect(),
            is_ring: repeat.is_some(),
            route: self.route.to_vec()?[..found.route as usize]
                .iter()
                .copied()
                .map(centre)
                .collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::fleet::WAITING;
    use crate::compute::Device;
    use crate::compute::testing::on_cpu_and_gpu;
    use crate::scene::fleet::KIND;
    use crate::scene::testing::{setup, start};

    fn routes_end_at_goals_and_blockers_stand_on_them(device: &Device) {
        let mut simulation = start(
            device,
            setup(
                &KIND,
                80,
                &[("warehouse", "generated"), ("floor_fill", "40")],
            ),
        );
        simulation.advance(60).unwrap();
        let fleet = Fleet::of(&simulation).unwrap();
        let (grid, robots) = (&fleet.site().grid, fleet.engine.robots.to_vec().unwrap());
        let centre = |robot: &Robot| grid.centre(grid.cell(robot.place)).map(f64::from);
        let (mut kept, mut blocked) = (None, 0);
        for (id, robot) in (0..).zip(&robots) {
            let [x, y] = centre(robot);
            let pointer = Some(([x + 0.3 * grid.cell_size, y], 2.0 * grid.cell_size));
            let found = fleet
                .inspect(
                    &mut kept,
                    Question {
                        pointer,
                        followed: Some(id),
                        blend: 1.0,
                    },
                )
                .unwrap();
            assert_eq!(found.hovered.unwrap().id, id);
            let path: Vec<_> = [[x, y]].into_iter().chain(found.route).collect();
            assert_eq!(path.last(), Some(&found.queue[0].goal));
            for pair in path.windows(2) {
                let length = (pair[0][0] - pair[1][0]).abs() + (pair[0][1] - pair[1][1]).abs();
                assert!((length - grid.cell_size).abs() < 1e-4);
            }
            let ahead = robots
                .iter()
                .position(|other| path.get(1) == Some(&centre(other)));
            let blocker = ahead.filter(|_| u32::from(robot.activity) == WAITING);
            assert_eq!(found.queue.get(1).map(|other| other.id as usize), blocker);
            blocked += usize::from(blocker.is_some());
        }
        assert!(blocked > 0);
    }

    on_cpu_and_gpu!(routes_end_at_goals_and_blockers_stand_on_them);
}
