//! A crowd that shuttles between pick-ups and drop-offs on a floor plan.

pub mod checks;
mod direction;
mod ground;
mod params;
mod placement;
mod routes;
mod routing;
mod start;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_compute::{Buffer, Device, Readback};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::grid::GridShape;
use swarmfloor_kernels::abi::swarm::{
    self, KEY_ID_SHIFT, KEY_TO_DROP_OFF, SIGHT, SwarmDraw, SwarmRule, SwarmStep, SwarmStepConstant,
    SwarmStepGlobal,
};
use swarmfloor_map::Floor;

use self::ground::Ground;
use self::routes::Routes;
use self::routing::Routing;
use super::particles::{self, Occupancy, Particles, STATE_COLUMNS};
use super::rate::Rate;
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
    routes::OVERLAYS[0],
    routes::OVERLAYS[1],
    routes::OVERLAYS[2],
    Occupancy::KIND,
];

struct Swarm {
    device: Device,
    particles: Particles,
    rule: SwarmRule,
    floor: Arc<Floor>,
    routes: Routes,
    alerts: Vec<Readout>,
    wants_global_memory: bool,
    deliveries: Buffer<u64>,
    deliveries_seen: Readback<u64>,
    delivery_rate: Rate,
    seconds: f64,
    seconds_at_request: f64,
    occupancy: Occupancy,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    let (count, given) = setup.particles()?;
    device.ensure_room(count, Particles::FOOTPRINT)?;
    let (loaded, started) = rayon::join(
        || device.load(&[&swarm::MODULE]),
        || start::start(setup, count, given, progress),
    );
    let (ground, agents) = started?;
    loaded?;
    let routes = Routes::upload(device, &ground, Routing::new(&ground, progress)?)?;
    let alerts = alerts(&ground);
    for alert in &alerts {
        if let Readout::Alert { text, .. } = alert {
            progress.warn(text);
        }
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
        floor: ground.floor,
        routes,
        alerts,
        wants_global_memory: false,
        deliveries: device.zeros(1, "a counter")?,
        deliveries_seen: Readback::new(device, 1)?,
        delivery_rate: Rate::default(),
        seconds: 0.0,
        seconds_at_request: 0.0,
        occupancy: Occupancy::default(),
    };
    swarm.tune(&setup.params)?;
    Ok(Box::new(swarm))
}

fn grid_shape(ground: &Ground, count: u32) -> GridShape {
    particles::grid_covering(ground.extent(), [SIGHT * 2.0 * ground.radius; 2], count)
}

/// The stations that agents cannot get to.
fn alerts(ground: &Ground) -> Vec<Readout> {
    const MAX_NAMED: usize = 5;
    if ground.home_pixels == 0 {
        return vec![Readout::Alert {
            text: "no pick-up is joined to a drop-off".to_owned(),
            place: None,
        }];
    }
    let stations = ground.floor.stations.iter().zip(&ground.arrivals);
    let cut_off = stations
        .filter(|(_, arrivals)| arrivals.is_empty())
        .take(MAX_NAMED);
    cut_off
        .map(|(station, _)| Readout::Alert {
            text: format!(
                "agents of radius {:.3} m cannot get to {}",
                ground.radius, station.name
            ),
            place: Some(ground.floor.station_centre(station).map(|at| at as f32)),
        })
        .collect()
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
            deliveries: self.deliveries.output(),
        };
        if self.uses_constant_memory() {
            // SAFETY: the particles hold every agent, and look-ups are clamped to the floor.
            unsafe {
                self.device
                    .launch(self.agents(), SwarmStepConstant { step })
            }?;
        } else {
            // SAFETY: as above.
            unsafe { self.device.launch(self.agents(), SwarmStepGlobal { step }) }?;
        }
        self.seconds += self.step_seconds();
        self.particles.sort()
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        self.rule = params::rule(params, self.radius(), self.rule.seed);
        self.wants_global_memory = params.choice(&params::FLOW_MEMORY) == "global";
        Ok(())
    }

    fn floor_job(&self, floor: Arc<Floor>) -> Option<FloorJob> {
        let radius = self.radius();
        Some(Box::new(move |progress| {
            let ground = Ground::new(floor, radius);
            let routing = Routing::new(&ground, progress)?;
            Ok(Box::new((ground, routing)))
        }))
    }

    fn adopt_floor(&mut self, prepared: Box<dyn Any + Send>) -> Result<()> {
        let (ground, routing) = *prepared
            .downcast::<(Ground, Routing)>()
            .map_err(|_| anyhow!("the floor was prepared for another scene"))?;
        ensure!(
            ground.radius == self.radius(),
            "the floor was prepared for agents of another size"
        );
        let same_walls =
            (ground.floor.size(), &ground.floor.cells) == (self.floor.size(), &self.floor.cells);
        let mut moved = None;
        if !same_walls {
            let (mut agents, keys) = self.particles.download(|key| key >> KEY_ID_SHIFT)?;
            ensure!(
                placement::relocate(&ground, &mut agents),
                "that would leave the agents nowhere to stand"
            );
            moved = Some((agents, keys));
        }
        self.routes = Routes::upload(&self.device, &ground, routing)?;
        if let Some((agents, keys)) = moved {
            self.particles
                .upload(grid_shape(&ground, self.agents()), &agents, &keys)?;
        }
        self.alerts = alerts(&ground);
        self.floor = ground.floor;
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
        if index < routes::OVERLAYS.len() {
            Ok(Some(self.routes.overlay(index)))
        } else {
            self.occupancy.latest(&self.particles)
        }
    }

    fn readouts(&mut self) -> Result<Vec<Readout>> {
        if let Some(&[deliveries]) = self.deliveries_seen.poll()? {
            // Over the time that a few hundred steps cover, whatever the agents' size.
            self.delivery_rate.record(
                self.seconds_at_request,
                deliveries,
                300.0 * self.step_seconds(),
            );
        }
        if self.deliveries_seen.is_idle() {
            self.deliveries_seen.request(&self.deliveries)?;
            self.seconds_at_request = self.seconds;
        }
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
                value: self.deliveries_seen.latest()[0] as f64,
                unit: "",
                plot: false,
            },
            Readout::Number {
                label: "Throughput",
                value: self.delivery_rate.per_second() * 60.0,
                unit: "per minute",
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
        readouts.extend(self.alerts.iter().cloned());
        Ok(readouts)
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
        Ok(Map::from_iter([
            ("radius".to_owned(), radius.into()),
            ("deliveries".to_owned(), self.deliveries.to_vec()?[0].into()),
            ("simulated_seconds".to_owned(), self.seconds.into()),
            ("flow_memory".to_owned(), self.flow_memory().into()),
        ]))
    }
}
