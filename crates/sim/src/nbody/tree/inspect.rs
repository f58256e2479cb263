//! What the window shows of the tree: its error against exact sums, and its cells.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Readback, Shape};
use swarmfloor_kernels::abi::nbody::VECTOR_BODIES;
use swarmfloor_kernels::abi::nbody_tree::{
    CellBox, ERROR_PARTS, ERROR_SAMPLE, SampledError, TreeBoxes, TreeErrors, TreeExactSample,
};
use swarmfloor_kernels::abi::{Arguments, Float4};

use super::{Tree, WHAT};
use crate::view::{Overlay, OverlayKind};

/// The RMS error of the accelerations of a sample of bodies, as a share of their RMS.
pub(crate) struct ForceError {
    parts: Buffer<Float4>,
    errors: Buffer<SampledError>,
    seen: Readback<SampledError>,
    latest: Option<f64>,
}

impl ForceError {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            parts: device.zeros((ERROR_PARTS * ERROR_SAMPLE) as usize, WHAT)?,
            errors: device.zeros(ERROR_SAMPLE as usize, WHAT)?,
            seen: Readback::new(device, ERROR_SAMPLE as usize)?,
            latest: None,
        })
    }

    /// For the bodies and the softening that the tree was last solved with.
    pub(crate) fn measure(
        &self,
        tree: &Tree,
        bodies: &Buffer<Float4>,
        softening_squared: f32,
    ) -> Result<()> {
        let Tree { device, count, .. } = tree;
        assert!(bodies.len() >= *count as usize);
        let threads = ERROR_SAMPLE / if device.is_gpu() { 1 } else { VECTOR_BODIES };
        let shape = Shape::blocks(threads / TreeExactSample::KERNEL.block, ERROR_PARTS);
        let exact = TreeExactSample {
            bodies: bodies.input(),
            parts: self.parts.output(),
            count: *count,
            softening_squared,
        };
        let compare = TreeErrors {
            parts: self.parts.input(),
            accelerations: tree.accelerations.input(),
            errors: self.errors.output(),
            count: *count,
        };
        // SAFETY: the sample is whole blocks of both, and its bodies are below `count`.
        unsafe {
            device.launch_blocks(shape, exact)?;
            device.launch(ERROR_SAMPLE, compare)
        }
    }

    /// The newest that has arrived; never waits.
    pub(crate) fn latest(&mut self) -> Result<Option<f64>> {
        self.seen.request(&self.errors)?;
        self.latest = self.seen.poll()?.map(relative_rms).or(self.latest);
        Ok(self.latest)
    }

    /// Waits for the device.
    pub(crate) fn now(&self) -> Result<f64> {
        Ok(relative_rms(&self.errors.to_vec()?))
    }
}

fn relative_rms(sample: &[SampledError]) -> f64 {
    let exact: f64 = sample.iter().map(|body| body.exact).sum();
    let error: f64 = sample.iter().map(|body| body.error).sum();
    (error / exact.max(f64::MIN_POSITIVE)).sqrt()
}

/// Each box holds at most this fraction of the bodies. More would hide each other.
const BOXES: u32 = 256;
/// Enough to find all but the emptiest.
const PROBES: u32 = 16 * BOXES;

pub(crate) struct CellPicture {
    boxes: Buffer<CellBox>,
    seen: Readback<CellBox>,
    latest: Option<Arc<Overlay>>,
}

impl CellPicture {
    pub(crate) const KIND: OverlayKind = OverlayKind {
        name: "Tree cells",
        help: "The tree's cells, down to those that hold a 256th of the bodies.",
    };

    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            boxes: device.zeros(PROBES as usize, "an overlay")?,
            seen: Readback::new(device, PROBES as usize)?,
            latest: None,
        })
    }

    /// The tree must have been solved once.
    pub(crate) fn latest(&mut self, tree: &Tree) -> Result<Option<Arc<Overlay>>> {
        if let Some(found) = self.seen.poll()? {
            let bounded = found.iter().filter(|cell| cell.low != cell.high);
            let mut boxes: Vec<_> = bounded.map(|cell| [cell.low, cell.high]).collect();
            boxes.dedup();
            self.latest = Some(Arc::new(Overlay::Boxes(boxes)));
        }
        if self.seen.is_idle() {
            let find = TreeBoxes {
                tree: tree.view(),
                boxes: self.boxes.output(),
                probes: PROBES,
                most: tree.count / BOXES,
            };
            // SAFETY: there is a box for each probe. A tree of zeros has a root with no bodies.
            unsafe { tree.device.launch(PROBES, find) }?;
            self.seen.request(&self.boxes)?;
        }
        Ok(self.latest.clone())
    }
}
