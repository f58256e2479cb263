//! Flocking in a box: separation, alignment and cohesion over every neighbour.

pub mod oracle;
pub mod params;
mod step;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub use self::step::VARIANTS;

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::boids::{self, BoidsDraw, BoidsRule, BoidsStep};
use swarmfloor_kernels::abi::common::Drawing;

use self::step::{Variant, grid_shape};
use super::particles::{self, Occupancy, Particles, STATE_COLUMNS};
use super::state::State;
use super::view::{Colouring, Glyph, Overlay, OverlayKind, Pointer, Scale, Space, Stage};
use super::{Scene, SceneKind, Setup};

/// Flocking (Reynolds 1987).
pub const KIND: SceneKind = SceneKind {
    name: "boids",
    title: "Boids",
    summary: "Flocks that form from three rules, with every neighbour counted.",
    params: params::PARAMS,
    uses_floor: false,
    max_agents: u32::MAX,
    state_columns: STATE_COLUMNS,
    build,
};

/// The top of the density scale, as a multiple of the mean.
const DENSEST: f32 = 6.0;

struct Boids {
    device: Device,
    particles: Particles,
    rule: BoidsRule,
    variant: Variant,
    pointer: Option<Pointer>,
    pointer_force: f32,
    occupancy: Occupancy,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    progress.stage("Placing boids")?;
    let (count, given) = setup.particles()?;
    device.ensure_room(count, Particles::FOOTPRINT)?;
    device.load(&[&boids::MODULE])?;
    let rule = params::rule(&setup.params, count);
    let states: Vec<Float4> = match given {
        Some(state) => from_state(&state, rule.side).with_context(|| setup.cannot_resume())?,
        None => scatter(setup.seed, count, rule.side, progress)?,
    };
    let shape = grid_shape(&rule, count);
    if setup.state_in.is_some() {
        particles::warn_of_a_heap(shape, &states, progress);
    }
    let ids: Vec<u32> = (0..count).collect();
    Ok(Box::new(Boids {
        device: device.clone(),
        particles: Particles::new(device, shape, &states, &ids)?,
        rule,
        variant: variant(device, &setup.params, count)?,
        pointer: None,
        pointer_force: setup.params.float(&params::POINTER_FORCE),
        occupancy: Occupancy::default(),
    }))
}

fn variant(device: &Device, params: &Params, count: u32) -> Result<Variant> {
    VARIANTS.choose(
        params.choice(&params::VARIANT),
        device,
        Variant::fastest(device, count),
    )
}

fn from_state(state: &State, side: f32) -> Result<Vec<Float4>> {
    let boid = |(id, row): (usize, &[f64])| {
        let [x, y, z, w] = [0, 1, 2, 3].map(|column| row[column] as f32);
        // One reflection brings a boid within this range back into the box.
        ensure!(
            [x, y].iter().all(|at| (-side..=2.0 * side).contains(at)),
            "row {}: {x}, {y} is far outside the box, which runs from 0 to {side}; a lower `neighbours` makes it larger",
            id + 1
        );
        Ok(Float4 { x, y, z, w })
    };
    state.rows().enumerate().map(boid).collect()
}

fn scatter(seed: u64, count: u32, side: f32, progress: &Progress) -> Result<Vec<Float4>> {
    const CHUNK: u32 = 1 << 22;
    let boid = |id: u32| {
        let mut random = Random::at(seed, 4 * u64::from(id));
        Float4 {
            x: side * random.unit(),
            y: side * random.unit(),
            z: random.signed(),
            w: random.signed(),
        }
    };
    let mut boids = Vec::with_capacity(count as usize);
    for first in (0..count).step_by(CHUNK as usize) {
        progress.advance(first.into(), count.into())?;
        boids.par_extend((first..count.min(first + CHUNK)).into_par_iter().map(boid));
    }
    Ok(boids)
}

impl Boids {
    fn densest(&self) -> f32 {
        DENSEST * self.agents() as f32 / self.rule.side.powi(2)
    }
}

impl Scene for Boids {
    fn agents(&self) -> u32 {
        self.particles.count()
    }

    fn step_seconds(&self) -> f64 {
        self.rule.dt.into()
    }

    fn step(&mut self) -> Result<()> {
        let mut rule = self.rule;
        if let Some(Pointer {
            position,
            reach,
            repels,
        }) = self.pointer
        {
            (rule.pointer, rule.pointer_reach) = (position, reach);
            rule.pointer_pull = if repels {
                -self.pointer_force
            } else {
                self.pointer_force
            };
        }
        let (agents, moved) = (self.particles.sorted(), self.particles.moved());
        self.variant.launch(
            &self.device,
            BoidsStep {
                rule,
                agents,
                moved,
            },
        )?;
        self.particles.sort()
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        self.variant = variant(&self.device, params, self.agents())?;
        let rule = params::rule(params, self.agents());
        if (rule.side, rule.radius) != (self.rule.side, self.rule.radius) {
            self.particles
                .regrid(grid_shape(&rule, self.agents()), rule.side / self.rule.side)?;
        }
        self.rule = rule;
        self.pointer_force = params.float(&params::POINTER_FORCE);
        Ok(())
    }

    fn point(&mut self, pointer: Option<Pointer>) {
        self.pointer = pointer;
    }

    fn stage(&self) -> Stage {
        Stage {
            space: Space::Plane {
                width: self.rule.side,
                height: self.rule.side,
            },
            floor: None,
            unit: "",
            glyph: Glyph::Dart,
            agent_radius: 0.13,
            pointable: true,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        vec![
            Colouring {
                name: "Heading",
                scale: Scale::Compass,
            },
            Colouring {
                name: "Speed",
                scale: Scale::Range {
                    low: 0.0,
                    high: self.rule.max_speed,
                    unit: "",
                },
            },
            Colouring {
                name: "Density",
                scale: Scale::Range {
                    low: 0.0,
                    high: self.densest(),
                    unit: "per unit²",
                },
            },
        ]
    }

    unsafe fn draw(&self, drawing: Drawing<'_>) -> Result<()> {
        let draw = BoidsDraw {
            rule: self.rule,
            agents: self.particles.sorted(),
            drawing,
            densest: self.densest(),
        };
        // SAFETY: the caller vouches for the drawing, and the rest is the scene's own.
        unsafe { self.device.launch(drawing.count, draw) }
    }

    fn overlays(&self) -> &'static [OverlayKind] {
        &[Occupancy::KIND]
    }

    fn overlay(&mut self, _index: usize) -> Result<Option<Arc<Overlay>>> {
        self.occupancy.latest(&self.particles)
    }

    fn columns(&self) -> &'static [&'static str] {
        STATE_COLUMNS
    }

    fn device_state(&self) -> Result<crate::DeviceState> {
        self.particles.device_state(0, [0.0; 3])
    }

    fn state(&self) -> Result<State> {
        let (states, _) = self.particles.download(|key| key)?;
        let values = bytemuck::cast_slice::<_, f32>(&states)
            .iter()
            .copied()
            .map(f64::from)
            .collect();
        Ok(State {
            columns: STATE_COLUMNS,
            values,
        })
    }
}
