//! Looking into a running fleet: which robot is under the pointer, and what holds one up.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::Vec2;
use swarmfloor_compute::Buffer;
use swarmfloor_kernels::abi::fleet::{
    Inspect, Inspection, Locate, MAX_QUEUE, MAX_ROUTE, NO_GOAL, NO_ROBOT, Robot,
};
use swarmfloor_kernels::abi::fleet_timed::{Drive, LEG_MOVE, Leg, MAX_LEGS, TICKS};

use super::engine::Engine;
use super::grid::Grid;

/// The farthest that the pointer finds a robot, in cells.
const MAX_REACH: f32 = 8.0;

/// The buffers for one fleet's questions.
pub struct Inspector {
    occupants: Buffer<u32>,
    found: Buffer<Inspection>,
    route: Buffer<u32>,
    queue: Buffer<u32>,
    seen: Buffer<Robot>,
}

/// What the window wants to know.
#[derive(Clone, Copy, Default)]
pub struct Question {
    /// A place in floor metres, and how far from it a robot may be.
    pub pointer: Option<([f64; 2], f64)>,
    /// The robot whose route and queue are wanted.
    pub followed: Option<u32>,
    /// See `Drawing::blend`.
    pub blend: f32,
}

/// The answer to a `Question`.
#[derive(Default)]
pub struct Findings {
    /// The robot under the pointer.
    pub hovered: Option<Sighting>,
    /// The followed robot, and then each that stands where the one before is waiting to go.
    pub queue: Vec<Sighting>,
    /// The last in the queue waits for an earlier one.
    pub is_ring: bool,
    /// The cells still ahead of the followed robot, in floor metres.
    pub route: Vec<[f64; 2]>,
    /// Where its plan puts it after each of the next steps, in floor metres.
    pub plan: Vec<[f64; 2]>,
}

/// A robot that was found.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// Its number.
    pub id: u32,
    /// Its state.
    pub robot: Robot,
    /// Under timed motion, the rest of it.
    pub drive: Option<Drive>,
    /// Where it is drawn, and where it is headed, in floor metres.
    pub place: [f64; 2],
    /// In floor metres.
    pub goal: [f64; 2],
}

impl Engine {
    /// Waits for the device. `kept` holds the buffers between questions.
    pub fn inspect(&self, kept: &mut Option<Inspector>, question: Question) -> Result<Findings> {
        let (device, grid, world) = (self.device(), &self.world().site().grid, self.routes());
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
                route: device.zeros(MAX_ROUTE as usize, what)?,
                queue: device.zeros(MAX_QUEUE as usize, what)?,
                seen: device.zeros(MAX_QUEUE as usize + 1, what)?,
            }),
        };
        let (count, state) = (self.count(), self.state.arguments());
        let ([x, y], reach) = question.pointer.unwrap_or_default();
        // SAFETY: there is an occupant for each cell of the grid.
        unsafe {
            device.launch(
                count,
                Locate {
                    grid: world.grid(),
                    state,
                    occupants: buffers.occupants.output(),
                },
            )
        }?;
        let inspect = Inspect {
            grid: world.grid(),
            heuristic: world.heuristic(),
            state,
            occupants: buffers.occupants.input(),
            turns: world.turns().into(),
            followed: question.followed.unwrap_or(NO_ROBOT),
            pointer: [x - grid.left, grid.top - y]
                .map(|metres| (metres / grid.cell_size).clamp(-1e6, 1e6) as f32),
            reach: if self.timing.is_some() {
                0.0
            } else {
                ((reach / grid.cell_size) as f32).min(MAX_REACH)
            },
            blend: question.blend,
            found: buffers.found.output(),
            route: buffers.route.output(),
            queue: buffers.queue.output(),
            seen: buffers.seen.output(),
        };
        // SAFETY: the kernel checks `followed` against `count`, and stops at the buffers' limits.
        unsafe { device.launch(1, inspect) }?;
        let mut findings = buffers.read(grid, question.blend)?;
        if let Some(followed) = findings.queue.first() {
            findings.plan = planned_places(grid, &followed.robot, self.tuning.steps_planned());
        }
        self.place_timed(&mut findings, question)?;
        Ok(findings)
    }

    /// Timed robots are behind the cells that they have planned, so they are looked for where they are.
    fn place_timed(&self, findings: &mut Findings, question: Question) -> Result<()> {
        let Some(state) = self
            .state
            .timed
            .as_ref()
            .filter(|_| question.pointer.is_some() || question.followed.is_some())
        else {
            return Ok(());
        };
        let (drives, grid) = (state.drives.to_vec()?, &self.world().site().grid);
        let place = |id: u32| {
            let (trail, ticks) = (drives[id as usize].trail, question.blend * TICKS as f32);
            let tick = (ticks as usize).min(TICKS as usize - 1);
            let [from, to] = [tick, tick + 1].map(|tick| Vec2::from_slice(&trail[tick]));
            from.lerp(to, ticks - tick as f32).as_dvec2()
        };
        if let Some((pointer, reach)) = question.pointer {
            let distance = |&id: &u32| place(id).distance(pointer.into());
            let nearest = (0..self.count()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if let Some(id) = nearest.filter(|id| distance(id) <= reach) {
                findings.hovered = Some(sighting(
                    grid,
                    question.blend,
                    id,
                    self.robots()?[id as usize],
                ));
            }
        }
        for seen in findings.hovered.iter_mut().chain(&mut findings.queue) {
            seen.place = place(seen.id).into();
            seen.drive = Some(drives[seen.id as usize]);
        }
        if let Some(followed) = findings.queue.first() {
            let (drive, mut legs) = (
                drives[followed.id as usize],
                [Leg::zeroed(); MAX_LEGS as usize],
            );
            state
                .legs
                .read((followed.id * MAX_LEGS) as usize, &mut legs)?;
            let own =
                (drive.first_leg..drive.end_leg).map(|number| legs[(number % MAX_LEGS) as usize]);
            let moves = own.filter(|leg| u32::from(leg.kind) == LEG_MOVE);
            findings.plan = moves
                .map(|leg| grid.centre(grid.cell(leg.place)).map(f64::from))
                .collect();
            findings.route.splice(..0, findings.plan.iter().copied());
        }
        Ok(())
    }
}

fn planned_places(grid: &Grid, robot: &Robot, steps: u32) -> Vec<[f64; 2]> {
    let mut cell = grid.cell(robot.motion.place);
    let after = |step: u32| {
        if let Some(way) = ((robot.course.plan >> (3 * step)) as u8 & 7).checked_sub(1) {
            cell = grid.drive(cell, way).unwrap_or(cell);
        }
        grid.centre(cell).map(f64::from)
    };
    (0..steps).map(after).collect()
}

impl Inspector {
    fn read(&self, grid: &Grid, blend: f32) -> Result<Findings> {
        let (found, seen) = (self.found.to_vec()?[0], self.seen.to_vec()?);
        let centre = |place| grid.centre(grid.cell(place)).map(f64::from);
        let sighting = |id, robot| sighting(grid, blend, id, robot);
        let ids = self.queue.to_vec()?;
        let ids = &ids[..found.queue as usize];
        let repeat = (1..ids.len()).find(|&index| ids[..index].contains(&ids[index]));
        let queue = ids[..repeat.unwrap_or(ids.len())].iter().zip(&seen);
        Ok(Findings {
            hovered: (found.hovered != NO_ROBOT)
                .then(|| sighting(found.hovered, seen[MAX_QUEUE as usize])),
            queue: queue.map(|(&id, &robot)| sighting(id, robot)).collect(),
            plan: Vec::new(),
            is_ring: repeat.is_some(),
            route: self.route.to_vec()?[..found.route as usize]
                .iter()
                .copied()
                .map(centre)
                .collect(),
        })
    }
}

fn sighting(grid: &Grid, blend: f32, id: u32, robot: Robot) -> Sighting {
    let centre = |place| grid.centre(grid.cell(place)).map(f64::from);

    let [from, to] = [robot.motion.previous_place, robot.motion.place].map(centre);
    let place = [0, 1].map(|axis| from[axis] + f64::from(blend) * (to[axis] - from[axis]));
    let has_goal = robot.job.goal != NO_GOAL;
    Sighting {
        id,
        robot,
        place,
        drive: None,
        goal: if has_goal {
            centre(robot.job.goal_place)
        } else {
            place
        },
    }
}
