//! A floor's routing on the device, and the timetable on which it follows the traffic.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::swarm::{Passage, SwarmFloor, SwarmPassages, SwarmSignal};
use swarmfloor_map::Floor;
use swarmfloor_map::raster::spare;

use super::fields::FlowFields;
use super::ground::Ground;
use super::params::STRIDE;
use super::routing::Routing;
use super::traffic::Traffic;
use crate::Simulation;

/// How often the traffic is read while an agent crosses the floor, within these limits in steps.
const UPDATES_PER_CROSSING: f32 = 20.0;
const MIN_PERIOD: u32 = 20;
const MAX_PERIOD: u32 = 100;
/// On a CPU, solving this many cells of one field takes as long as one agent's step. The solver is
/// spread over enough steps to take no more time than the agents, up to this many.
const CELLS_PER_AGENT_STEP: usize = 10;
const MAX_SOLUTION_STEPS: u32 = 2000;
/// Routes round crowds wind, and take more rounds to solve than those of an empty floor.
const SPARE_ROUNDS: f32 = 1.6;

pub(crate) struct Routes {
    /// Without what only the device needs.
    pub routing: Routing,
    pub fields: FlowFields,
    pub traffic: Traffic,
    /// The travel times on an empty floor.
    pub distances: Buffer<f32>,
    pub timetable: Timetable,
    pixels: Buffer<u32>,
    mouths: Buffer<u32>,
    passages: Buffer<Passage>,
    tickets: Buffer<u32>,
    size: [u32; 2],
    pixels_per_metre: f32,
    /// What they lead over.
    pub plan: Arc<Floor>,
}

/// Counted in steps and rounds, never in time, so that runs repeat.
#[derive(Clone, Copy)]
pub(crate) struct Timetable {
    /// The steps that an agent takes to cross a square as large as the floor.
    pub crossing: f32,
    /// Steps from one update to the next: whole batches, so that those between stay one graph.
    pub period: u32,
    updates_per_solution: u32,
    rounds_per_update: u32,
}

impl Timetable {
    fn new(ground: &Ground, unknowns: usize, rounds: u32, agents: u32) -> Self {
        let crossing = (ground.home_pixels as f32).sqrt() / (STRIDE * ground.radius_in_pixels());
        let period = ((crossing / UPDATES_PER_CROSSING) as u32)
            .next_multiple_of(Simulation::STEPS_PER_BATCH as u32)
            .clamp(MIN_PERIOD, MAX_PERIOD);
        let steps = (unknowns / CELLS_PER_AGENT_STEP / agents as usize) as u32;
        let updates = (steps.min(MAX_SOLUTION_STEPS) / period).max(1);
        Self {
            crossing,
            period,
            updates_per_solution: updates,
            rounds_per_update: (rounds as f32 * SPARE_ROUNDS / updates as f32).ceil() as u32,
        }
    }

    /// Steps from one set of fields to the next.
    pub(crate) fn solution_steps(&self) -> u32 {
        self.period * self.updates_per_solution
    }
}

impl Routes {
    /// With the shortest routes, which agents do not see until they are published. Waits for
    /// the device.
    pub(crate) fn upload(
        device: &Device,
        ground: &Ground,
        mut routing: Routing,
        agents: u32,
    ) -> Result<Self> {
        let fields = FlowFields::new(device, &routing)?;
        let traffic = Traffic::new(device, ground, &routing)?;
        let rounds = fields.solve(&traffic, 0.0)?;
        let distances = device.zeros(fields.times.len(), "the flow fields")?;
        distances.copy_from(&fields.times)?;
        let passages = std::mem::take(&mut routing.passages);
        let tickets = if passages.list.is_empty() { 0 } else { agents };
        let pixels = device.upload(&routing.pixels, "the floor")?;
        spare::WORDS.keep(std::mem::take(&mut routing.pixels));
        Ok(Self {
            pixels,
            mouths: device.upload(&passages.mouths, "the floor")?,
            passages: device.upload(&passages.list, "the floor")?,
            tickets: device.zeros(2 * tickets as usize, "the agents")?,
            timetable: Timetable::new(ground, distances.len(), rounds, agents),
            routing,
            fields,
            traffic,
            distances,
            size: [ground.width as u32, ground.height as u32],
            pixels_per_metre: ground.pixels_per_metre(),
            plan: ground.floor.clone(),
        })
    }

    /// Routes round the traffic that the routes before an edit had measured, if the cells are the
    /// same. Waits for the device.
    pub(crate) fn take_over(&self, before: &Self, congestion: f32) -> Result<()> {
        if self.traffic.shape == before.traffic.shape {
            self.traffic.means.copy_from(&before.traffic.means)?;
            self.fields.solve(&self.traffic, congestion)?;
        }
        Ok(())
    }

    /// Queues the share of the work on the fields that is due after this many periods.
    pub(crate) fn update(&self, periods: u64, congestion: f32) -> Result<()> {
        let timetable = self.timetable;
        let phase = (periods - 1) % u64::from(timetable.updates_per_solution);
        self.traffic
            .average(timetable.period, periods, timetable.crossing)?;
        if phase == 0 {
            self.fields.price(&self.traffic, congestion)?;
        }
        self.fields.relax(timetable.rounds_per_update)?;
        if phase + 1 == u64::from(timetable.updates_per_solution) {
            self.fields.publish()?;
        }
        Ok(())
    }

    /// Queues the decision of whose turn it is at each passage.
    pub(crate) fn set_signals(&self) -> Result<()> {
        let passages = self.passages();
        // SAFETY: the count is the list's length.
        unsafe { (self.passages.device()).launch(passages.count, SwarmSignal { passages }) }
    }

    pub(crate) fn floor(&self) -> SwarmFloor<'_> {
        let coarse = &self.routing.coarse;
        SwarmFloor {
            ground: self.pixels.input(),
            fields: self.fields.bytes.input(),
            mouths: self.mouths.input(),
            pixels_per_metre: self.pixels_per_metre,
            width: self.size[0],
            height: self.size[1],
            cells_per_pixel: 1.0 / coarse.side as f32,
            columns: coarse.columns as u32,
            rows: coarse.rows() as u32,
            bytes_per_cell: self.routing.bytes_per_cell() as u32,
            groups: self.routing.groups.map(|groups| groups as u32),
        }
    }

    pub(crate) fn passages(&self) -> SwarmPassages<'_> {
        SwarmPassages {
            list: self.passages.output(),
            count: self.passages.len() as u32,
            tickets: self.tickets.output(),
        }
    }

    /// The side of a coarse cell in metres.
    pub(crate) fn cell_size(&self) -> f32 {
        self.routing.coarse.side as f32 / self.pixels_per_metre
    }

    /// In floor metres.
    pub(crate) fn centre_of(&self, pixel: u32) -> [f32; 2] {
        [pixel % self.size[0], pixel / self.size[0]]
            .map(|along| (along as f32 + 0.5) / self.pixels_per_metre)
    }
}
