//! Pictures of the fields, made from what the kernels read.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use glam::Vec2;
use swarmfloor_compute::{Buffer, Readback};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::swarm::{AGAINST_A_LANE, UNREACHED};

use super::direction::direction_of;
use super::routes::Routes;
use crate::view::{Arrow, Heat, Overlay, OverlayKind};

/// Finer fields show only every few cells.
const MAX_ARROWS: usize = 20_000;
/// The top of the cost's scale. It is fixed, so that a jam can be seen to dissolve.
const HIGH_COST: f32 = 6.0;

pub(crate) const FLOW_TO_PICK_UPS: OverlayKind = OverlayKind {
    name: "Flow to pick-ups",
    help: "The mean of the flow fields that lead to pick-ups.",
};
pub(crate) const FLOW_TO_DROP_OFFS: OverlayKind = OverlayKind {
    name: "Flow to drop-offs",
    help: "The mean of the flow fields that lead to drop-offs.",
};
pub(crate) const WALL_POTENTIAL: OverlayKind = OverlayKind {
    name: "Wall potential",
    help: "How hard the potential field pushes away from walls.",
};
pub(crate) const ROUTE_COST: OverlayKind = OverlayKind {
    name: "Route cost",
    help: "How far a route would go round to avoid a metre here, for its traffic, walls and slow zones: the mean over four directions.",
};

/// The latest picture of one kind, which is drawn again when the fields have changed.
#[derive(Default)]
pub(crate) struct FieldOverlays {
    bytes: Option<Readback<u8>>,
    costs: Option<Readback<Float4>>,
    /// The kind and the solution that were last asked of the device.
    requested: Option<(OverlayKind, u64)>,
    picture: Option<Arc<Overlay>>,
}

impl FieldOverlays {
    pub(crate) fn latest(
        &mut self,
        kind: OverlayKind,
        routes: &Routes,
        solution: u64,
    ) -> Result<Option<Arc<Overlay>>> {
        if self.requested.is_none_or(|(shown, _)| shown != kind) {
            self.picture = None;
        }
        let is_stale = self.picture.is_none() || self.requested != Some((kind, solution));
        let fields = &routes.fields;
        let drawn = match kind {
            _ if !is_stale => None,
            WALL_POTENTIAL => Some(potential(routes)),
            ROUTE_COST => fetch(&mut self.costs, &fields.costs)?.map(|costs| cost(routes, costs)),
            _ => fetch(&mut self.bytes, &fields.bytes)?
                .map(|bytes| flow(routes, bytes, usize::from(kind == FLOW_TO_DROP_OFFS))),
        };
        if drawn.is_some() || self.picture.is_none() {
            self.requested = Some((kind, solution));
            self.picture = drawn.map(Arc::new);
        }
        Ok(self.picture.clone())
    }
}

/// A copy of `buffer` if one has arrived; otherwise it sees that one is on its way.
fn fetch<'a, T: Pod>(
    readback: &'a mut Option<Readback<T>>,
    buffer: &Buffer<T>,
) -> Result<Option<&'a [T]>> {
    let readback = match readback {
        Some(readback) => readback,
        None => readback.insert(Readback::new(buffer.device(), buffer.len())?),
    };
    readback.request(buffer)?;
    readback.poll()
}

/// The mean flow toward the stations of one kind: 0 for pick-ups, 1 for drop-offs.
fn flow(routes: &Routes, bytes: &[u8], kind: usize) -> Overlay {
    let (routing, side) = (&routes.routing, routes.cell_size());
    let coarse = &routing.coarse;
    let first = kind * routing.groups[0];
    let fields = first..first + routing.groups[kind];
    let stride = (coarse.open.len() as f32 / MAX_ARROWS as f32).sqrt().ceil() as usize;
    let mut arrows = Vec::new();
    for (cell, bytes) in bytes.chunks(routing.bytes_per_cell()).enumerate() {
        let (column, row) = (cell % coarse.columns, cell / coarse.columns);
        if coarse.open[cell] && column % stride == 0 && row % stride == 0 {
            let flow = |field: usize| direction_of(bytes[1 + field / 2] >> (field % 2 * 4) & 15);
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

fn potential(routes: &Routes) -> Overlay {
    let terrain = routes.routing.terrain.iter();
    let values = terrain.map(|cell| f32::from(cell.wall >> 4) * 100.0 / 15.0);
    heat(routes, values.collect(), 100.0, "% of the wall push")
}

fn cost(routes: &Routes, costs: &[Float4]) -> Overlay {
    let detour = |&Float4 { x, y, z, w }: &Float4| {
        let without_lanes = [x, y, z, w].map(|cost| cost % AGAINST_A_LANE);
        let mean = without_lanes.iter().sum::<f32>() / 4.0;
        if x < UNREACHED { mean - 1.0 } else { 0.0 }
    };
    let values = costs.iter().map(detour).collect();
    heat(routes, values, HIGH_COST, "m of detour per metre")
}

fn heat(routes: &Routes, values: Vec<f32>, high: f32, unit: &'static str) -> Overlay {
    let coarse = &routes.routing.coarse;
    Overlay::Heat(Heat {
        extent: [coarse.columns, coarse.rows()].map(|cells| cells as f32 * routes.cell_size()),
        columns: coarse.columns as u32,
        values,
        high,
        unit,
    })
}
