//! The overlay that shows how full the grid's cells are.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Readback};
use swarmfloor_kernels::abi::grid::GridOccupancy;

use super::Particles;
use crate::view::{Heat, Overlay, OverlayKind};

/// Larger grids are averaged down to this many pixels a side.
const LONG_SIDE_PIXELS: u32 = 384;

#[derive(Default)]
pub(crate) struct Occupancy {
    memory: Option<(Buffer<f32>, Readback<f32>)>,
    /// The extent and the size in pixels of the image that is on its way.
    requested: ([f32; 2], [u32; 2]),
    latest: Option<Arc<Overlay>>,
}

impl Occupancy {
    pub(crate) const KIND: OverlayKind = OverlayKind {
        name: "Grid occupancy",
        help: "Agents in each cell of the grid that finds neighbours.",
    };

    pub(crate) fn latest(&mut self, particles: &Particles) -> Result<Option<Arc<Overlay>>> {
        let Particles { device, shape, .. } = particles;
        let pixels = (LONG_SIDE_PIXELS * LONG_SIDE_PIXELS) as usize;
        let (image, readback) = match &mut self.memory {
            Some(memory) => memory,
            None => self.memory.insert((
                device.zeros(pixels, "an overlay")?,
                Readback::new(device, pixels)?,
            )),
        };
        if let Some(values) = readback.poll()? {
            let (extent, [columns, rows]) = self.requested;
            let values = values[..(columns * rows) as usize].to_vec();
            // A power of two keeps the legend from flickering.
            let high =
                (values.iter().copied().fold(1.0, f32::max) as u32).next_power_of_two() as f32;
            self.latest = Some(Arc::new(Overlay::Heat(Heat {
                extent,
                columns,
                values,
                high,
                unit: "agents per cell",
            })));
        }
        if readback.is_idle() {
            let cells_per_pixel =
                [shape.columns, shape.rows].map(|cells| cells.div_ceil(LONG_SIDE_PIXELS));
            let (width, height) = (
                shape.columns.div_ceil(cells_per_pixel[0]),
                shape.rows.div_ceil(cells_per_pixel[1]),
            );
            let extent = [
                (width * cells_per_pixel[0]) as f32 / shape.columns_per_unit,
                (height * cells_per_pixel[1]) as f32 / shape.rows_per_unit,
            ];
            self.requested = (extent, [width, height]);
            let agents = particles.sorted();
            // SAFETY: the image has a pixel for each thread, and cells are clamped to the grid.
            unsafe {
                device.launch(
                    width * height,
                    GridOccupancy {
                        agents,
                        cells_per_pixel,
                        width,
                        height,
                        image: image.output(),
                    },
                )
            }?;
            readback.request(image)?;
        }
        Ok(self.latest.clone())
    }
}
