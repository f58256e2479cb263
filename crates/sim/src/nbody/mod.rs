//! Gravity between all pairs of bodies, stepped by leapfrog.

mod bodies;
mod conservation;
mod forces;
pub mod oracle;
pub mod params;
mod presets;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use serde_json::{Map, Value};

pub use self::forces::VARIANTS;

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::nbody::{self, NbodyDraw};

use self::bodies::Bodies;
use self::conservation::Conservation;
use self::forces::Variant;
use self::presets::Body;
use super::state::State;
use super::view::{Colouring, Glyph, Readout, Scale, Space, Stage};
use super::{Scene, SceneKind, Setup};

/// Gravity between all pairs of bodies.
pub const KIND: SceneKind = SceneKind {
    name: "nbody",
    title: "N-body",
    summary: "Galaxies under gravity, with every pair of bodies computed at every step.",
    params: params::PARAMS,
    uses_floor: false,
    // A step of this many takes over a minute on the fastest GPUs.
    max_agents: 1 << 24,
    state_columns: &["x", "y", "z", "vx", "vy", "vz", "mass"],
    build,
};

struct Nbody {
    bodies: Bodies,
    conservation: Conservation,
    variant: Variant,
    steps: u64,
    /// Within which most bodies started, and the speed that most stayed under.
    radius: f32,
    fastest: f32,
    first_galaxy: u32,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    progress.stage("Placing bodies")?;
    let (count, given) = setup.particles()?;
    device.ensure_room(count, Bodies::FOOTPRINT)?;
    let most = max_interactive_bodies(device);
    if count > most {
        progress.warn(format!(
            "past {most} bodies each step is slow on {}: its time grows with the square of the count",
            device.info().name
        ));
    }
    device.load(&[&nbody::MODULE])?;
    let params = &setup.params;
    let (start, first_galaxy) = match given {
        Some(state) => (
            from_state(&state).with_context(|| setup.cannot_resume())?,
            count,
        ),
        None => presets::preset(
            params.choice(&params::PRESET),
            count,
            params.number(&params::SOFTENING),
            setup.seed,
        ),
    };
    let bodies = Bodies::upload(device, &start)?;
    let radius = max_within(&start, |body| body.position.length());
    let orbital_speed = (bodies.mass_unit as f32 / radius).sqrt();
    let mut scene = Nbody {
        conservation: Conservation::new(&bodies)?,
        bodies,
        variant: Variant::Naive,
        steps: 0,
        radius,
        fastest: 1.3 * max_within(&start, |body| body.velocity.length()).max(orbital_speed),
        first_galaxy,
    };
    progress.stage("Measuring the energy, which takes as long as a step")?;
    scene.tune(params)?;
    Ok(Box::new(scene))
}

/// The count whose steps take roughly 20 seconds.
pub fn max_interactive_bodies(device: &Device) -> u32 {
    let pairs_per_second = if device.is_gpu() { 2e10 } else { 1e9 };
    (20.0 * pairs_per_second * f64::from(device.info().processors)).sqrt() as u32
}

fn from_state(state: &State) -> Result<Vec<Body>> {
    let body = |(id, row): (usize, &[f64])| {
        ensure!(
            row[6] >= 0.0,
            "row {}: the mass {} is negative",
            id + 1,
            row[6]
        );
        Ok(Body {
            position: DVec3::from_slice(row),
            velocity: DVec3::from_slice(&row[3..]),
            mass: row[6],
        })
    };
    state.rows().enumerate().map(body).collect()
}

/// The value that nineteen bodies in twenty stay within, or 1 if that is 0.
fn max_within(bodies: &[Body], value: impl Fn(&Body) -> f64) -> f32 {
    let value = bodies::quantile(bodies, 0.95, value) as f32;
    if value > 0.0 { value } else { 1.0 }
}

impl Scene for Nbody {
    fn agents(&self) -> u32 {
        self.bodies.count
    }

    fn step_seconds(&self) -> f64 {
        self.bodies.dt.into()
    }

    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        self.bodies.step(self.variant)
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        let (device, name) = (&self.bodies.device, params.choice(&params::VARIANT));
        self.variant = VARIANTS.choose(name, device, Variant::fastest(device, self.agents()))?;
        let softening_before = self.bodies.softening_squared;
        self.bodies
            .tune(params.float(&params::SOFTENING), params.float(&params::DT))?;
        if self.bodies.softening_squared != softening_before {
            self.conservation.restart(&self.bodies)?;
        }
        Ok(())
    }

    fn stage(&self) -> Stage {
        Stage {
            space: Space::Volume {
                radius: self.radius,
            },
            floor: None,
            unit: "",
            glyph: Glyph::Star,
            agent_radius: self.radius / 200.0,
            pointable: false,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        vec![
            Colouring {
                name: "Speed",
                scale: Scale::Range {
                    low: 0.0,
                    high: self.fastest,
                    unit: "",
                },
            },
            Colouring {
                name: "Galaxy",
                scale: Scale::Categories(&["First", "Second"]),
            },
        ]
    }

    unsafe fn draw(&self, drawing: Drawing<'_>) -> Result<()> {
        let (positions, velocities) = (
            self.bodies.positions.input(),
            self.bodies.velocities.input(),
        );
        let draw = NbodyDraw {
            positions,
            velocities,
            drawing,
            fastest: self.fastest,
            second_galaxy: self.first_galaxy,
        };
        // SAFETY: the caller vouches for the drawing, and the rest is the scene's own.
        unsafe { self.bodies.device.launch(drawing.count, draw) }
    }

    fn readouts(&mut self) -> Result<Vec<Readout>> {
        let drift = self.conservation.latest(&self.bodies, self.steps)?;
        Ok(vec![
            Readout::Number {
                label: "Energy drift",
                value: drift.energy * 1e6,
                unit: "ppm",
                plot: true,
            },
            Readout::Number {
                label: "Momentum drift",
                value: drift.momentum * 1e6,
                unit: "ppm",
                plot: true,
            },
            Readout::Text {
                label: "Force kernel",
                text: format!("{:?}", self.variant).to_lowercase(),
            },
        ])
    }

    fn state(&self) -> Result<State> {
        Ok(State {
            columns: KIND.state_columns,
            values: self.bodies.download()?,
        })
    }

    fn results(&self) -> Result<Map<String, Value>> {
        let drift = self.conservation.now(&self.bodies)?;
        Ok(Map::from_iter([
            ("energy_drift".to_owned(), drift.energy.into()),
            ("momentum_drift".to_owned(), drift.momentum.into()),
        ]))
    }
}
