//! A floor's routing on the device.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::swarm::{self, SwarmFloor};

use super::ground::Ground;
use super::routing::Routing;
use crate::view::{Overlay, OverlayKind};

pub(crate) const OVERLAYS: [OverlayKind; 3] = [
    OverlayKind {
        name: "Flow to pick-ups",
        help: "The mean of the flow fields that lead to pick-ups.",
    },
    OverlayKind {
        name: "Flow to drop-offs",
        help: "The mean of the flow fields that lead to drop-offs.",
    },
    OverlayKind {
        name: "Wall potential",
        help: "How hard the potential field pushes away from walls.",
    },
];

pub(crate) struct Routes {
    /// Without its pixels, which only the device needs.
    pub(crate) routing: Routing,
    pixels: Buffer<u32>,
    fields: Buffer<u8>,
    size: [u32; 2],
    pixels_per_metre: f32,
    overlays: [Option<Arc<Overlay>>; OVERLAYS.len()],
}

impl Routes {
    pub(crate) fn upload(device: &Device, ground: &Ground, mut routing: Routing) -> Result<Self> {
        let pixels = device.upload(&std::mem::take(&mut routing.pixels), "the floor")?;
        let fields = device.upload(&routing.fields, "the flow fields")?;
        if routing.fits_constant_memory() {
            device.set_constant(&swarm::MODULE, "swarm_fields", &routing.fields)?;
        }
        let size = [ground.width as u32, ground.height as u32];
        Ok(Self {
            routing,
            pixels,
            fields,
            size,
            pixels_per_metre: ground.pixels_per_metre(),
            overlays: Default::default(),
        })
    }

    pub(crate) fn floor(&self) -> SwarmFloor<'_> {
        let coarse = &self.routing.coarse;
        SwarmFloor {
            ground: self.pixels.input(),
            fields: self.fields.input(),
            pixels_per_metre: self.pixels_per_metre,
            width: self.size[0],
            height: self.size[1],
            cells_per_pixel: 1.0 / coarse.side as f32,
            columns: coarse.columns as u32,
            rows: coarse.rows() as u32,
            bytes_per_cell: self.routing.bytes_per_cell() as u32,
            groups: self.routing.groups.map(|groups| groups as u32),
        }
    }

    /// The side of a coarse cell in metres.
    pub(crate) fn cell_size(&self) -> f32 {
        self.routing.coarse.side as f32 / self.pixels_per_metre
    }

    /// One of `OVERLAYS`, drawn when it is first asked for.
    pub(crate) fn overlay(&mut self, index: usize) -> Arc<Overlay> {
        let metres_per_pixel = self.pixels_per_metre.recip();
        let draw = || match index {
            0 | 1 => self.routing.flow_overlay(index, metres_per_pixel),
            _ => self.routing.potential_overlay(metres_per_pixel),
        };
        self.overlays[index]
            .get_or_insert_with(|| Arc::new(draw()))
            .clone()
    }
}
