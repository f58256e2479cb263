//! From how many items each bin has to where each bin starts: the middle of a counting sort.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::grid::{GRID_SCAN_TILE, GridScan, GridScanSerial};

pub(crate) struct PrefixSum {
    pub(crate) counts: Buffer<u32>,
    /// Bin `b` runs from `starts[b]` to `starts[b + 1]`.
    pub(crate) starts: Buffer<u32>,
    tiles: Buffer<u64>,
}

impl PrefixSum {
    pub(crate) fn new(device: &Device, max_bins: u32, what: &str) -> Result<Self> {
        let tiles = (max_bins / GRID_SCAN_TILE + 1) as usize;
        Ok(Self {
            counts: device.zeros(tiles * GRID_SCAN_TILE as usize, what)?,
            starts: device.zeros(tiles * GRID_SCAN_TILE as usize, what)?,
            tiles: device.zeros(tiles, what)?,
        })
    }

    /// Fills the starts and clears the counts. `scans` must have gone up since the last call.
    pub(crate) fn scan(&self, bins: u32, scans: &Buffer<u32>) -> Result<()> {
        assert!((bins as usize) < self.counts.len());
        let (device, counts, starts) = (scans.device(), self.counts.output(), self.starts.output());
        if device.can_run(GridScan::KERNEL) {
            let scan = GridScan {
                counts,
                starts,
                tiles: self.tiles.output(),
                sorts: scans.input(),
            };
            // SAFETY: the arrays are padded to whole tiles.
            unsafe { device.launch_blocks(Shape::blocks(bins / GRID_SCAN_TILE + 1, 1), scan) }
        } else {
            let scan = GridScanSerial {
                counts,
                starts,
                cells: bins,
            };
            // SAFETY: the arrays hold every bin, and one more.
            unsafe { device.launch(1, scan) }
        }
    }
}
