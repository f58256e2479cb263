//! How far energy and momentum have drifted, which measures the integrator's error.

use anyhow::Result;
use glam::DVec3;
use swarmfloor_compute::{Buffer, Readback};
use swarmfloor_kernels::abi::nbody::{NBODY_BLOCK, NbodyTotals, Totals};

use super::bodies::Bodies;
use super::solver::Solver;

const SHARES: u32 = 4 * NBODY_BLOCK;
/// A measurement costs about as much as a step, so there are this many steps between two.
const STEPS_APART: u64 = 32;

/// As shares of the energy at the start, and of all the bodies' momenta added without sign.
#[derive(Clone, Copy, Default)]
pub(crate) struct Drift {
    pub(crate) energy: f64,
    pub(crate) momentum: f64,
}

pub(crate) struct Conservation {
    potentials: Buffer<f64>,
    shares: Buffer<Totals>,
    start: Buffer<Totals>,
    shares_seen: Readback<Totals>,
    start_seen: Readback<Totals>,
    next_due: u64,
    drift: Drift,
}

impl Conservation {
    pub(super) fn new(bodies: &Bodies) -> Result<Self> {
        let (device, shares) = (&bodies.device, SHARES as usize);
        Ok(Self {
            potentials: device.zeros(bodies.padded() as usize, "the potentials")?,
            shares: device.zeros(shares, "the totals")?,
            start: device.zeros(shares, "the totals")?,
            shares_seen: Readback::new(device, shares)?,
            start_seen: Readback::new(device, shares)?,
            next_due: 0,
            drift: Drift::default(),
        })
    }

    /// Measures drift from now on. Softening changes the energy, and the tree its measurement, so
    /// it starts again with those.
    pub(super) fn restart(&self, bodies: &Bodies, solver: &Solver) -> Result<()> {
        self.measure(bodies, solver, &self.start)
    }

    /// The latest drift that has arrived; never waits.
    pub(super) fn latest(&mut self, bodies: &Bodies, solver: &Solver, steps: u64) -> Result<Drift> {
        if let Some(now) = self.shares_seen.poll()? {
            self.start_seen.poll()?;
            self.drift = drift(self.start_seen.latest(), now, bodies.mass_unit);
        }
        if self.shares_seen.is_idle() && steps >= self.next_due {
            self.next_due = steps + STEPS_APART;
            self.measure(bodies, solver, &self.shares)?;
            self.start_seen.request(&self.start)?;
            self.shares_seen.request(&self.shares)?;
        }
        Ok(self.drift)
    }

    /// Waits for the device.
    pub(super) fn now(&self, bodies: &Bodies, solver: &Solver) -> Result<Drift> {
        self.measure(bodies, solver, &self.shares)?;
        Ok(drift(
            &self.start.to_vec()?,
            &self.shares.to_vec()?,
            bodies.mass_unit,
        ))
    }

    fn measure(&self, bodies: &Bodies, solver: &Solver, totals: &Buffer<Totals>) -> Result<()> {
        solver.potentials(bodies, &self.potentials)?;
        let (device, positions) = (&bodies.device, bodies.positions.input());
        let (velocities, potentials) = (bodies.velocities.input(), self.potentials.input());
        // SAFETY: the totals have room for each share.
        unsafe {
            device.launch(
                SHARES,
                NbodyTotals {
                    positions,
                    velocities,
                    potentials,
                    totals: totals.output(),
                    count: bodies.count,
                },
            )
        }
    }
}

fn drift(start: &[Totals], now: &[Totals], mass_unit: f64) -> Drift {
    // The potential has the mass unit in it twice, and everything else once.
    let energy = |shares: &[Totals]| {
        shares
            .iter()
            .map(|share| share.kinetic + mass_unit * share.potential)
            .sum::<f64>()
    };
    let momentum = |shares: &[Totals]| {
        shares
            .iter()
            .map(|share| DVec3::from(share.momentum))
            .sum::<DVec3>()
    };
    let motion = |shares: &[Totals]| shares.iter().map(|share| share.motion).sum::<f64>();
    let share = |part: f64, whole: f64| {
        if whole == 0.0 {
            0.0
        } else {
            part / whole.abs()
        }
    };
    Drift {
        energy: share(energy(now) - energy(start), energy(start)),
        momentum: share(
            momentum(now).distance(momentum(start)),
            motion(start).max(motion(now)),
        ),
    }
}
