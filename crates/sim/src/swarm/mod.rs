//! A crowd that shuttles between pick-ups and drop-offs on a floor plan.

pub mod checks;
mod direction;
mod fields;
mod ground;
pub mod oracle;
mod overlays;
mod params;
mod placement;
mod routes;
mod routing;
mod start;
#[cfg(test)]
mod tests;
mod traffic;
mod trouble;
mod watch;

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_compute::{Device, Footprint};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::grid::GridShape;
use swarmfloor_kernels::abi::swarm::{
    self, KEY_ID_SHIFT, KEY_TO_DROP_OFF, SIGHT, SwarmDraw, SwarmRule, SwarmStep, SwarmStepConstant,
    SwarmStepGlobal, Trip,
};
use swarmfloor_map::Floor;

use self::ground::Ground;
use self::overlays::FieldOverlays;
use self::routes::Routes;
use self::routing::Routing;
use self::trouble::Trouble;
use self::watch::Watch;
use super::particles::{self, Occupancy, Particles, STATE_COLUMNS};
use super::state::State;
use super::view::{Colouring, Glyph, Overlay, OverlayKind, Readout, Scale, Space, Stage};
use super::{FloorJob, Scene, SceneKind, Setup};

/// Discs that carry loads across a floor plan.
pub const KIND: SceneKind = SceneKind {
    name: "swarm",
    title: "Swarm",
    summary: "A crowd that shuttles between pick-ups and drop-offs, and shows where a floor jams.",
    params: params::PARAMS,
    uses_floor: true,
    max_agents: 1 << (32 - KEY_ID_SHIFT),
    state_columns: STATE_COLUMNS,
    build,
};

const OVERLAYS: &[OverlayKind] = &[
    overlays::ROUTE_COST,
    overlays::FLOW_TO_PICK_UPS,
    overlays::FLOW_TO_DROP_OFFS,
    overlays::WALL_POTENTIAL,
    Occupancy::KIND,
];

/// With an agent's trip and its two tickets.
const FOOTPRINT: Footprint = Footprint {
    on_device: Particles::FOOTPRINT.on_device + (size_of::<Trip>() + 2 * size_of::<u32>()) as u64,
    ..Particles::FOOTPRINT
};

struct Swarm {
    device: Device,
    particles: Particles,
    rule: SwarmRule,
    congestion: f32,
    floor: Arc<Floor>,
    routes: Routes,
    /// Those of the floor itself.
    troubles: Vec<Trouble>,
    wants_global_memory: bool,
    watch: Watch,
    steps: u64,
    seconds: f64,
    field_overlays: FieldOverlays,
    occupancy: Occupancy,
}

/// What `floor_job` makes.
type Prepared = (Ground, Routing, Vec<Trouble>);

fn prepare(ground: Ground, progress: &Progress) -> Result<Prepared> {
    let routing = Routing::new(&ground, progress)?;
    let troubles = trouble::on_the_floor(&ground, &routing);
    Ok((ground, routing, troubles))
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    let (count, given) = setup.particles()?;
    device.ensure_room(count, FOOTPRINT)?;
    let (loaded, started) = rayon::join(
        || device.load(&[&swarm::MODULE]),
        || start::start(setup, count, given, progress),
    );
    let (ground, agents) = started?;
    loaded?;
    let (ground, routing, troubles) = prepare(ground, progress)?;
    let routes = Routes::upload(device, &ground, routing, count)?;
    routes.fields.publish()?;
    for trouble in &troubles {
        progress.warn(&trouble.text);
    }
    if setup.params.choice(&params::FLOW_MEMORY) == "constant"
        && !routes.routing.fits_constant_memory()
    {
        progress.warn("fields that fit constant memory would cut agents off from a station, so they are in global memory");
    }

    let mut random = Random::new(!setup.seed);
    // Half start toward a drop-off, empty, or the whole swarm would go round in one wave.
    let mut first_goal = |kind: u32| {
        (kind * KEY_TO_DROP_OFF) | random.below(routes.routing.groups[kind as usize] as u32)
    };
    let keys: Vec<u32> = (0..count)
        .map(|id| id << KEY_ID_SHIFT | first_goal(id % 2))
        .collect();
    let shape = grid_shape(&ground, count);
    if setup.state_in.is_some() {
        particles::warn_of_a_heap(shape, &agents, progress);
    }
    let mut swarm = Swarm {
        device: device.clone(),
        particles: Particles::new(device, shape, &agents, &keys)?,
        rule: params::rule(&setup.params, ground.radius, setup.seed),
        floor: ground.into_floor(),
        routes,
        troubles,
        congestion: 0.0,
        wants_global_memory: false,
        watch: Watch::new(device, count)?,
        steps: 0,
        seconds: 0.0,
        field_overlays: FieldOverlays::default(),
        occupancy: Occupancy::default(),
    };
    swarm.tune(&setup.params)?;
    Ok(Box::new(swarm))
}

fn grid_shape(ground: &Ground, count: u32) -> GridShape {
    particles::grid_covering(ground.extent(), [SIGHT * 2.0 * ground.radius; 2], count)
}

impl Swarm {
    fn radius(&self) -> f32 {
        self.rule.diameter / 2.0
    }

    fn uses_constant_memory(&self) -> bool {
        !self.wants_global_memory && self.routes.routing.fits_constant_memory()
    }

    fn flow_memory(&self) -> &'static str {
        if self.uses_constant_memory() {
            "constant"
        } else {
            "global"
        }
    }
}

impl Scene for Swarm {
    fn agents(&self) -> u32 {
        self.particles.count()
    }

    fn step_seconds(&self) -> f64 {
        self.rule.dt.into()
    }

    fn step(&mut self) -> Result<()> {
        let step = SwarmStep {
            rule: self.rule,
            floor: self.routes.floor(),
            agents: self.particles.sorted(),
            moved: self.particles.moved(),
            deliveries: self.watch.deliveries.output(),
            traffic: self.routes.traffic.grid(),
            passages: self.routes.passages(),
            trips: self.watch.trips.output(),
        };
        if self.uses_constant_memory() {
            // SAFETY: particles, trips and tickets hold every agent, look-ups are clamped to the
            // floor, and its mouths number passages of the list.
            unsafe {
                self.device
                    .launch(self.agents(), SwarmStepConstant { step })
            }?;
        } else {
            // SAFETY: as above.
            unsafe { self.device.launch(self.agents(), SwarmStepGlobal { step }) }?;
        }
        self.routes.set_signals()?;
        self.particles.sort()?;
        self.seconds += self.step_seconds();
        self.steps += 1;
        let period = self.routes.timetable.period.into();
        if self.steps.is_multiple_of(period) {
            (self.watch).tally(self.rule, &self.routes, &self.particles)?;
            self.routes.update(self.steps / period, self.congestion)?;
        }
        Ok(())
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        self.rule = params::rule(params, self.radius(), self.rule.seed);
        self.congestion = params.float(&params::CONGESTION);
        self.wants_global_memory = params.choice(&params::FLOW_MEMORY) == "global";
        Ok(())
    }

    fn floor_job(&self, floor: Arc<Floor>) -> Option<FloorJob> {
        let radius = self.radius();
        Some(Box::new(move |progress| {
            // Inside the pool, one parallel loop follows another without waking a sleeping thread.
            let prepared = rayon::scope(|_| prepare(Ground::new(floor, radius), progress))?;
            Ok(Box::new(prepared))
        }))
    }

    fn adopt_floor(&mut self, prepared: Box<dyn Any + Send>) -> Result<()> {
        let (ground, routing, troubles) = *prepared
            .downcast::<Prepared>()
            .map_err(|_| anyhow!("the floor was prepared for another scene"))?;
        ensure!(
            ground.radius == self.radius(),
            "the floor was prepared for agents of another size"
        );
        let same_walls =
            (ground.floor.size(), &ground.floor.cells) == (self.floor.size(), &self.floor.cells);
        let count = self.agents();
        let mut moved = (!same_walls)
            .then(|| self.particles.download(|key| key >> KEY_ID_SHIFT))
            .transpose()?;
        // The host finds room for the agents under new walls while the device solves.
        let (routes, have_room) = rayon::join(
            || -> Result<Routes> {
                let routes = Routes::upload(&self.device, &ground, routing, count)?;
                routes.take_over(&self.routes, self.congestion)?;
                Ok(routes)
            },
            || (moved.as_mut()).is_none_or(|(agents, _)| placement::relocate(&ground, agents)),
        );
        ensure!(have_room, "that would leave the agents nowhere to stand");
        let routes = routes?;
        routes.fields.publish()?;
        self.routes = routes;
        self.watch.forget_progress()?;
        self.field_overlays = FieldOverlays::default();
        if let Some((agents, keys)) = moved {
            self.particles
                .upload(grid_shape(&ground, self.agents()), &agents, &keys)?;
        }
        self.troubles = troubles;
        self.floor = ground.into_floor();
        Ok(())
    }

    fn stage(&self) -> Stage {
        let [width, height] = self.floor.size().map(|side| side as f32);
        Stage {
            space: Space::Plane { width, height },
            floor: Some(self.floor.clone()),
            unit: "m",
            glyph: Glyph::Disc,
            agent_radius: self.radius(),
            pointable: false,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        vec![
            Colouring {
                name: "Goal",
                scale: Scale::Categories(&["To a pick-up", "To a drop-off"]),
            },
            Colouring {
                name: "Speed",
                scale: Scale::Range {
                    low: 0.0,
                    high: self.rule.speed,
                    unit: "m/s",
                },
            },
            Colouring {
                name: "Density",
                scale: Scale::Range {
                    low: 0.0,
                    high: 100.0,
                    unit: "% covered",
                },
            },
        ]
    }

    unsafe fn draw(&self, drawing: Drawing<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the drawing, and the rest is the scene's own.
        unsafe {
            self.device.launch(
                drawing.count,
                SwarmDraw {
                    rule: self.rule,
                    agents: self.particles.sorted(),
                    drawing,
                },
            )
        }
    }

    fn overlays(&self) -> &'static [OverlayKind] {
        OVERLAYS
    }

    fn overlay(&mut self, index: usize) -> Result<Option<Arc<Overlay>>> {
        let solution = self.steps / u64::from(self.routes.timetable.solution_steps());
        match OVERLAYS[index] {
            Occupancy::KIND => self.occupancy.latest(&self.particles),
            kind => self.field_overlays.latest(kind, &self.routes, solution),
        }
    }

    fn readouts(&mut self) -> Result<Vec<Readout>> {
        // Deliveries come in waves that are about a crossing of the floor apart.
        let window = f64::from(self.routes.timetable.crossing.max(300.0)) * self.step_seconds();
        let (figures, throughput) = self.watch.latest(&self.routes, self.seconds, window)?;
        let [pick_ups, drop_offs] = self.routes.routing.groups;
        let fields = format!(
            "{} in {} memory, {:.2} m cells",
            pick_ups + drop_offs,
            self.flow_memory(),
            self.routes.cell_size()
        );
        let mut readouts = vec![
            Readout::Number {
                label: "Deliveries",
                value: figures.deliveries as f64,
                unit: "",
                plot: false,
            },
            throughput,
            Readout::Number {
                label: "Speed",
                value: figures.speed_share * 100.0,
                unit: "% of free flow",
                plot: true,
            },
            Readout::Number {
                label: "Agent radius",
                value: self.radius().into(),
                unit: "m",
                plot: false,
            },
            Readout::Text {
                label: "Flow fields",
                text: fields,
            },
        ];
        let troubles = self.troubles.iter().cloned().chain(figures.trouble);
        readouts.extend(troubles.map(Readout::from));
        Ok(readouts)
    }

    fn columns(&self) -> &'static [&'static str] {
        STATE_COLUMNS
    }

    fn device_state(&self) -> Result<crate::DeviceState> {
        self.particles.device_state(KEY_ID_SHIFT, self.floor.origin)
    }

    fn state(&self) -> Result<State> {
        let (agents, _) = self.particles.download(|key| key >> KEY_ID_SHIFT)?;
        Ok(State {
            columns: STATE_COLUMNS,
            values: start::to_state(&self.floor, &agents),
        })
    }

    fn results(&self) -> Result<Map<String, Value>> {
        // Through its shortest decimal, so that a radius of 0.1 is reported as 0.1.
        let radius: f64 = self.radius().to_string().parse()?;
        let figures = self.watch.exact(&self.routes)?;
        let mut results = Map::from_iter([
            ("radius".to_owned(), radius.into()),
            ("deliveries".to_owned(), figures.deliveries.into()),
            ("simulated_seconds".to_owned(), self.seconds.into()),
            ("flow_memory".to_owned(), self.flow_memory().into()),
            ("speed_share".to_owned(), figures.speed_share.into()),
            ("stuck".to_owned(), figures.stuck.into()),
        ]);
        let troubles = self.troubles.iter().chain(&figures.trouble);
        let texts: Vec<&str> = troubles.map(|trouble| trouble.text.as_str()).collect();
        if !texts.is_empty() {
            results.insert("warning".to_owned(), texts.join(". ").into());
        }
        Ok(results)
    }
}
