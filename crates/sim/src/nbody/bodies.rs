//! Bodies on the device, in units that keep the kernels' numbers in range.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Footprint};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::nbody::{Gravity, Motion, NBODY_PADDING, NbodyLeapfrog};
use swarmfloor_kernels::abi::nbody_tree::TreeLeapfrog;
use swarmfloor_kernels::abi::state::StateOfBodies;

use super::forces::AllPairs;
use super::presets::Body;
use super::tree::Tree;
use crate::DeviceState;

/// The inverse cube of this distance is still a finite float.
const MIN_SOFTENING: f32 = 1e-12;
/// The unit of the sums' high words, as a share of the whole system's typical acceleration.
const HIGH_UNIT: f64 = 1.0 / 16.0;
/// A card that drives a display is reset when a launch takes about 2 s. This many pairs take a
/// multiprocessor of an H100 a tenth of a second at most, which leaves room for far slower ones.
const PAIRS_PER_PROCESSOR: u64 = 1 << 29;

pub(crate) struct Bodies {
    pub device: Device,
    pub count: u32,
    /// With each mass as a share of `mass_unit`.
    pub(crate) positions: Buffer<Float4>,
    pub(crate) velocities: Buffer<Float4>,
    /// A power of two, so that masses read back exactly.
    pub(crate) mass_unit: f64,
    /// In that unit.
    pub(crate) total_mass: f32,
    pub(crate) softening_squared: f32,
    pub dt: f32,
    /// In one launch.
    pub(crate) max_pairs: u64,
    /// Half a step ahead of `positions`.
    midpoints: Buffer<Float4>,
    sums: Buffer<u64>,
    to_fixed: f32,
}

/// The value that the body at `share` of the way up has.
pub(crate) fn quantile(bodies: &[Body], share: f64, value: impl Fn(&Body) -> f64) -> f64 {
    let mut values: Vec<f64> = bodies.iter().map(value).collect();
    *values
        .select_nth_unstable_by((bodies.len() as f64 * share) as usize, f64::total_cmp)
        .1
}

impl Bodies {
    pub(crate) const FOOTPRINT: Footprint = Footprint {
        on_device: 104,
        on_host: 112,
    };

    /// Call `tune` before the first step.
    pub(crate) fn upload(device: &Device, bodies: &[Body]) -> Result<Self> {
        let power_of_two = |value: f64| value.clamp(1e-24, 1e24).log2().ceil().exp2();
        let mass_unit = power_of_two(bodies.iter().map(|body| body.mass).sum());
        // Medians, so that a few distant bodies do not set the scale.
        let middle = glam::DVec3::from(
            [0, 1, 2].map(|axis| quantile(bodies, 0.5, |body| body.position[axis])),
        );
        let size_squared = quantile(bodies, 0.5, |body| body.position.distance_squared(middle));

        // As the device has them, so that a resumed run finds the same total.
        let rounded_mass = |body: &Body| f64::from((body.mass / mass_unit) as f32);
        let padded = bodies.len().next_multiple_of(NBODY_PADDING as usize);
        let column = |of: &dyn Fn(&Body) -> glam::DVec4| {
            let float4 = |[x, y, z, w]: [f32; 4]| Float4 { x, y, z, w };
            let mut column: Vec<_> = bodies
                .iter()
                .map(|body| float4(of(body).as_vec4().into()))
                .collect();
            column.resize(padded, Float4::default());
            device.upload(&column, "the bodies")
        };
        Ok(Self {
            device: device.clone(),
            count: bodies.len() as u32,
            positions: column(&|body| body.position.extend(body.mass / mass_unit))?,
            velocities: column(&|body| body.velocity.extend(0.0))?,
            mass_unit,
            total_mass: bodies.iter().map(rounded_mass).sum::<f64>() as f32,
            softening_squared: 0.0,
            dt: 0.0,
            max_pairs: PAIRS_PER_PROCESSOR * u64::from(device.info().processors),
            midpoints: device.zeros(padded, "the bodies")?,
            sums: device.zeros(6 * padded, "the forces")?,
            to_fixed: power_of_two(size_squared.max(1.0) / HIGH_UNIT) as f32,
        })
    }

    pub(crate) fn padded(&self) -> u32 {
        self.positions.len() as u32
    }

    pub(crate) fn tune(&mut self, softening: f32, dt: f32) -> Result<()> {
        (self.softening_squared, self.dt) = (softening.max(MIN_SOFTENING).powi(2), dt);
        self.leapfrog(0.0)
    }

    pub(crate) fn step_all_pairs(&self, variant: AllPairs) -> Result<()> {
        let gravity = Gravity {
            bodies: self.midpoints.input(),
            sums: self.sums.output(),
            padded: self.padded(),
            softening_squared: self.softening_squared,
            to_fixed: self.to_fixed,
            first_block: 0,
            launched_blocks: 0,
            all_blocks: 0,
        };
        variant.launch(&self.device, gravity, self.max_pairs)?;
        self.leapfrog(self.dt)
    }

    pub(super) fn step_by_tree(&self, tree: &Tree) -> Result<()> {
        tree.solve(
            &self.midpoints,
            self.softening_squared,
            self.max_pairs,
            None,
        )?;
        assert!(tree.accelerations.len() >= self.count as usize);
        let leapfrog = TreeLeapfrog {
            motion: self.motion(self.dt),
            accelerations: tree.accelerations.input(),
            mass_unit: self.mass_unit as f32,
        };
        // SAFETY: every buffer holds `count` bodies.
        unsafe { self.device.launch(self.count, leapfrog) }
    }

    fn motion(&self, dt: f32) -> Motion<'_> {
        Motion {
            positions: self.positions.output(),
            velocities: self.velocities.output(),
            midpoints: self.midpoints.output(),
            count: self.count,
            dt,
            next_dt: self.dt,
        }
    }

    fn leapfrog(&self, dt: f32) -> Result<()> {
        let leapfrog = NbodyLeapfrog {
            motion: self.motion(dt),
            sums: self.sums.output(),
            padded: self.padded(),
            from_fixed: (self.mass_unit / f64::from(self.to_fixed)) as f32,
        };
        // SAFETY: every buffer holds `count` bodies.
        unsafe { self.device.launch(self.count, leapfrog) }
    }

    /// Queues a copy of what `download` gives.
    pub(crate) fn device_state(&self) -> Result<DeviceState> {
        let state = DeviceState::blank(&self.device, self.count, super::KIND.state_columns)?;
        let arguments = StateOfBodies {
            positions: self.positions.input(),
            velocities: self.velocities.input(),
            count: self.count,
            mass_unit: self.mass_unit,
            rows: state.values.output(),
        };
        // SAFETY: every buffer holds `count` bodies, and there is a row of seven for each.
        unsafe { self.device.launch(self.count, arguments) }?;
        Ok(state)
    }

    /// Rows of x, y, z, vx, vy, vz and mass. Waits for the device.
    pub(crate) fn download(&self) -> Result<Vec<f64>> {
        let bodies = self
            .positions
            .to_vec()?
            .into_iter()
            .zip(self.velocities.to_vec()?)
            .take(self.count as usize);
        let rows = bodies.flat_map(|(at, moving)| {
            let motion = [at.x, at.y, at.z, moving.x, moving.y, moving.z].map(f64::from);
            motion.into_iter().chain([f64::from(at.w) * self.mass_unit])
        });
        Ok(rows.collect())
    }
}
