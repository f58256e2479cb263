//! Gravity, between all pairs of bodies or by a tree, stepped by leapfrog.

mod bodies;
mod conservation;
mod forces;
pub mod oracle;
pub mod params;
mod presets;
mod solver;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::DVec3;
use serde_json::{Map, Value};

pub use self::forces::{TREE, VARIANTS};

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::nbody::{self, NbodyDraw};

use self::bodies::Bodies;
use self::conservation::Conservation;
use self::forces::{AllPairs, Variant, max_exact_bodies};
use self::presets::Body;
use self::solver::Solver;
use self::tree::CellPicture;
use super::state::State;
use super::view::{Colouring, Glyph, Overlay, OverlayKind, Readout, Scale, Space, Stage};
use super::{Scene, SceneKind, Setup};

/// Bodies under their own gravity.
pub const KIND: SceneKind = SceneKind {
    name: "nbody",
    title: "N-body",
    summary: "Galaxies under gravity, from every pair of bodies or, for millions, from a tree.",
    params: params::PARAMS,
    uses_floor: false,
    // An exact step of this many takes over a minute on the fastest GPUs.
    max_agents: 1 << 24,
    state_columns: &["x", "y", "z", "vx", "vy", "vz", "mass"],
    build,
};

struct Nbody {
    bodies: Bodies,
    conservation: Conservation,
    solver: Solver,
    /// Says that the opening angle is set and does nothing.
    idle_angle: Option<String>,
    steps: u64,
    /// Within which most bodies started, and the speed that most stayed under.
    radius: f32,
    fastest: f32,
    first_galaxy: u32,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    progress.stage("Placing bodies")?;
    let (count, given) = setup.particles()?;
    let params = &setup.params;
    let variant = Variant::chosen(device, params, count)?;
    device.ensure_room(count, Solver::footprint(variant))?;
    if variant == Variant::Tree && params.choice(&params::VARIANT) != TREE {
        progress.warn(format!(
            "past {} bodies variant=auto takes the tree, whose forces are approximate: \
             opening_angle sets their error",
            max_exact_bodies(device)
        ));
    }
    let most = max_interactive_bodies(device, params);
    if variant != Variant::Tree && count > most {
        progress.warn(format!(
            "past {most} bodies each step is slow on {}: its time grows with the square of the count, unless variant=tree",
            device.info().name
        ));
    }
    device.load(&[&nbody::MODULE])?;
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
        solver: Solver::AllPairs(AllPairs::Naive),
        idle_angle: None,
        steps: 0,
        radius,
        fastest: 1.3 * max_within(&start, |body| body.velocity.length()).max(orbital_speed),
        first_galaxy,
    };
    progress.stage("Measuring the energy, which takes as long as a step")?;
    scene.tune(params)?;
    if let Some(warning) = &scene.idle_angle {
        progress.warn(warning.clone());
    }
    Ok(Box::new(scene))
}

/// The count whose steps take roughly 20 seconds.
pub fn max_interactive_bodies(device: &Device, params: &Params) -> u32 {
    let pairs_per_second = if device.is_gpu() { 2e10 } else { 1e9 };
    let pairs = 20.0 * pairs_per_second * f64::from(device.info().processors);
    if matches!(Variant::chosen(device, params, u32::MAX), Ok(Variant::Tree)) {
        (pairs / tree::pairs_per_body(params.float(&params::OPENING_ANGLE)) as f64) as u32
    } else {
        pairs.sqrt() as u32
    }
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
        self.solver.step(&self.bodies)
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        let (device, count) = (&self.bodies.device, self.agents());
        let variant = Variant::chosen(device, params, count)?;
        if self.solver.variant() == Variant::Tree && variant != Variant::Tree {
            let most = max_interactive_bodies(device, params);
            ensure!(
                count <= most,
                "a step with variant={} would take over 20 s; it suits up to {most} bodies on {}",
                variant.name(),
                device.info().name
            );
        }
        let measure_before = (self.bodies.softening_squared, self.solver.opening_angle());
        let angle = &params::OPENING_ANGLE;
        self.solver
            .tune(&self.bodies, variant, params.float(angle))?;
        self.bodies
            .tune(params.float(&params::SOFTENING), params.float(&params::DT))?;
        if (self.bodies.softening_squared, self.solver.opening_angle()) != measure_before {
            self.conservation.restart(&self.bodies, &self.solver)?;
        }
        let is_idle = variant != Variant::Tree && params.value(angle) != angle.default;
        self.idle_angle = is_idle.then(|| {
            format!(
                "{}={} has no effect, since every pair is computed; variant=tree uses it",
                angle.name,
                params.value(angle)
            )
        });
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

    fn overlays(&self) -> &'static [OverlayKind] {
        match self.solver {
            Solver::AllPairs(_) => &[],
            Solver::Tree(_) => &[CellPicture::KIND],
        }
    }

    fn overlay(&mut self, _index: usize) -> Result<Option<Arc<Overlay>>> {
        match &mut self.solver {
            Solver::AllPairs(_) => Ok(None),
            Solver::Tree(watched) => watched.picture(),
        }
    }

    fn readouts(&mut self) -> Result<Vec<Readout>> {
        let drift = self
            .conservation
            .latest(&self.bodies, &self.solver, self.steps)?;
        let mut readouts = vec![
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
                text: self.solver.variant().name().to_owned(),
            },
        ];
        if let Solver::Tree(watched) = &mut self.solver
            && let Some(error) = watched.error.latest()?
        {
            readouts.push(Readout::Number {
                label: "Force error",
                value: error * 1e6,
                unit: "ppm",
                plot: true,
            });
        }
        let alert = |text| Readout::Alert { text, place: None };
        readouts.extend(self.idle_angle.clone().map(alert));
        Ok(readouts)
    }

    fn columns(&self) -> &'static [&'static str] {
        KIND.state_columns
    }

    fn device_state(&self) -> Result<crate::DeviceState> {
        self.bodies.device_state()
    }

    fn state(&self) -> Result<State> {
        Ok(State {
            columns: KIND.state_columns,
            values: self.bodies.download()?,
        })
    }

    fn results(&self) -> Result<Map<String, Value>> {
        let drift = self.conservation.now(&self.bodies, &self.solver)?;
        let mut results = Map::from_iter([
            ("energy_drift".to_owned(), drift.energy.into()),
            ("momentum_drift".to_owned(), drift.momentum.into()),
        ]);
        if let Solver::Tree(watched) = &self.solver {
            results.insert("force_error".to_owned(), watched.error.now()?.into());
        }
        Ok(results)
    }
}
