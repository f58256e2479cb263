//! The checked way to a scene's draw kernel.

use std::ops::Range;

use anyhow::Result;
use swarmfloor_compute::Output;
use swarmfloor_kernels::abi::common::{Drawing, Instance};

use super::Simulation;

/// How agents are drawn.
#[derive(Clone, Copy)]
pub struct Appearance {
    /// An index into the scene's colourings.
    pub colouring: u32,
    /// How far the frame is from the previous step to the last, from 0 to 1.
    pub blend: f32,
}

impl Default for Appearance {
    fn default() -> Self {
        Self {
            colouring: 0,
            blend: 1.0,
        }
    }
}

impl Simulation {
    /// Queues the kernel that writes these agents to the start of `out`.
    ///
    /// # Panics
    /// If the scene has fewer agents, or `out` has no room for them.
    pub fn draw_agents(
        &self,
        out: Output<'_, Instance>,
        agents: Range<u32>,
        appearance: Appearance,
    ) -> Result<()> {
        assert!(agents.end <= self.scene.agents());
        let drawing = Drawing {
            out: out.holding(self.device(), agents.len()),
            first: agents.start,
            count: agents.len() as u32,
            colouring: appearance.colouring,
            blend: appearance.blend,
        };
        // SAFETY: the range and the buffer were checked above.
        unsafe { self.scene.draw(drawing) }
    }
}
