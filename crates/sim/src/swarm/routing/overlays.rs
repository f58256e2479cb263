//! Pictures of the fields, made from the bytes that the kernels read.

use std::ops::Range;

use glam::Vec2;

use super::Routing;
use crate::swarm::direction::direction_of;
use crate::view::{Arrow, Heat, Overlay};

/// Finer fields show only every few cells.
const MAX_ARROWS: usize = 20_000;

impl Routing {
    /// The mean flow toward the stations of one kind: 0 for pick-ups, 1 for drop-offs.
    pub(crate) fn flow_overlay(&self, kind: usize, metres_per_pixel: f32) -> Overlay {
        let coarse = &self.coarse;
        let first = kind * self.groups[0];
        let fields: Range<usize> = first..first + self.groups[kind];
        let stride = (coarse.open.len() as f32 / MAX_ARROWS as f32).sqrt().ceil() as usize;
        let side = coarse.side as f32 * metres_per_pixel;
        let mut arrows = Vec::new();
        for (cell, bytes) in self.fields.chunks(self.bytes_per_cell()).enumerate() {
            let (column, row) = (cell % coarse.columns, cell / coarse.columns);
            if coarse.open[cell] && column % stride == 0 && row % stride == 0 {
                let flow =
                    |field: usize| direction_of(bytes[1 + field / 2] >> (field % 2 * 4) & 15);
                let mean = fields.clone().map(flow).sum::<Vec2>() / fields.len() as f32;
                arrows.push(Arrow {
                    centre: [(column as f32 + 0.5) * side, (row as f32 + 0.5) * side],
                    span: (mean * 0.85 * side * stride as f32).into(),
                    category: kind as u32,
                });
            }
        }
        Overlay::Arrows(arrows)
    }

    pub(crate) fn potential_overlay(&self, metres_per_pixel: f32) -> Overlay {
        let coarse = &self.coarse;
        Overlay::Heat(Heat {
            extent: [coarse.columns, coarse.rows()]
                .map(|cells| (cells * coarse.side) as f32 * metres_per_pixel),
            columns: coarse.columns as u32,
            values: self
                .fields
                .iter()
                .step_by(self.bytes_per_cell())
                .map(|wall| f32::from(wall >> 4) * 100.0 / 15.0)
                .collect(),
            high: 100.0,
            unit: "% of the wall push",
        })
    }
}
