//! Where each dial stands, and the parameters that follow it.

use std::time::{Duration, Instant};

use swarmfloor_base::params::{Binding, CHANNELS};
use swarmfloor_compute::Series;
use swarmfloor_sim::Setup;

use super::Action;

/// A full trace covers about ten seconds.
const TRACE_INTERVAL: Duration = Duration::from_millis(20);
/// Less than a step of a 12-bit dial: a smoothed value that is this near has arrived.
const ARRIVED: f64 = 1e-4;

#[derive(Default)]
pub struct Dial {
    /// From 0 to 1; None until it has sent a reading.
    pub position: Option<f64>,
    pub trace: Series,
}

#[derive(Default)]
pub struct Dials {
    channels: [Dial; CHANNELS],
    /// The smoothed bindings that are on their way, with how far each has come.
    gliding: Vec<(Binding, f64)>,
    glided: Option<Instant>,
    traced: Option<Instant>,
}

impl Dials {
    /// With their channels.
    pub fn heard(&self) -> impl Iterator<Item = (usize, &Dial)> {
        let dials = (1..).zip(&self.channels);
        dials.filter(|(_, dial)| dial.position.is_some())
    }

    /// Returns whether anything in the scene is bound to the channel.
    pub fn turn(
        &mut self,
        channel: usize,
        position: f64,
        setup: &Setup,
        actions: &mut Vec<Action>,
    ) -> bool {
        let before = self.channels[channel - 1].position.replace(position);
        let mut is_bound = false;
        for binding in setup.bindings.iter().filter(|b| b.channel == channel) {
            let Some(param) = binding.target(setup.kind.params) else {
                continue;
            };
            is_bound = true;
            match before.filter(|_| binding.smoothing > 0.0) {
                None => actions.push(Action::Set(param.name, binding.value(param, position))),
                Some(_) if self.gliding.iter().any(|(known, _)| known == binding) => {}
                Some(from) => self.gliding.push((binding.clone(), from)),
            }
        }
        is_bound
    }

    /// Moves the smoothed values and the traces on to `now`.
    pub(crate) fn glide(&mut self, now: Instant, setup: &Setup, actions: &mut Vec<Action>) {
        let seconds = (now - self.glided.replace(now).unwrap_or(now)).as_secs_f64();
        self.gliding.retain_mut(|(binding, position)| {
            let param = binding.target(setup.kind.params);
            let param = param.filter(|_| setup.bindings.contains(binding));
            let (Some(param), Some(goal)) = (param, self.channels[binding.channel - 1].position)
            else {
                return false;
            };
            let left = (*position - goal) * (-seconds / binding.smoothing).exp();
            let arrived = left.abs() < ARRIVED;
            *position = if arrived { goal } else { goal + left };
            actions.push(Action::Set(param.name, binding.value(param, *position)));
            !arrived
        });
        self.trace(now);
    }

    fn trace(&mut self, now: Instant) {
        let traced = self.traced.get_or_insert(now);
        let due = (now - *traced).div_duration_f64(TRACE_INTERVAL) as u32;
        *traced += TRACE_INTERVAL * due;
        for dial in &mut self.channels {
            if let Some(position) = dial.position {
                let samples = Series::CAPACITY.min(due as usize);
                (0..samples).for_each(|_| dial.trace.push(position as f32));
            }
        }
    }
}
