//! The flow fields on the device, solved again and again as traffic changes.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::swarm::{
    self, EIKONAL_TILE, Eikonal, SwarmPrice, SwarmPublish, SwarmRelax, Terrain,
};
use swarmfloor_kernels::abi::{Arguments, Float4};

use super::routing::Routing;
use super::traffic::Traffic;

/// A solution that is waited for is checked after every so many rounds.
const ROUNDS_PER_CHECK: u32 = 4;

/// A solution is started by `price`, advanced by `relax` and handed to the agents by `publish`.
/// The device itself knows whether it has settled: until then, `price` and `publish` do nothing.
pub(crate) struct FlowFields {
    device: Device,
    size: [u32; 2],
    count: u32,
    bytes_per_cell: u32,
    fits_constant_memory: bool,
    pub terrain: Buffer<Terrain>,
    pub costs: Buffer<Float4>,
    pub times: Buffer<f32>,
    active: Buffer<u32>,
    unsettled: Buffer<u32>,
    /// What agents read, as `SwarmFloor::fields`.
    pub bytes: Buffer<u8>,
}

impl FlowFields {
    pub(crate) fn new(device: &Device, routing: &Routing) -> Result<Self> {
        let what = "the flow fields";
        let size = [routing.coarse.columns, routing.coarse.rows()].map(|cells| cells as u32);
        let [across, up] = size.map(|cells| cells.div_ceil(EIKONAL_TILE) as usize);
        let (cells, count) = (routing.terrain.len(), routing.field_count());
        Ok(Self {
            device: device.clone(),
            size,
            count: count as u32,
            bytes_per_cell: routing.bytes_per_cell() as u32,
            fits_constant_memory: routing.fits_constant_memory(),
            terrain: device.upload(&routing.terrain, what)?,
            costs: device.zeros(cells, what)?,
            times: device.zeros(cells * count, what)?,
            active: device.zeros(across * up * count, what)?,
            unsettled: device.zeros(1, what)?,
            bytes: device.zeros(cells * routing.bytes_per_cell(), what)?,
        })
    }

    /// Solves from start to end, and returns the rounds that it took. Waits for the device.
    pub(crate) fn solve(&self, traffic: &Traffic, congestion: f32) -> Result<u32> {
        self.price(traffic, congestion)?;
        let mut rounds = 0;
        while rounds == 0 || self.unsettled.to_vec()? != [0] {
            self.relax(ROUNDS_PER_CHECK)?;
            rounds += ROUNDS_PER_CHECK;
        }
        Ok(rounds)
    }

    pub(crate) fn price(&self, traffic: &Traffic, congestion: f32) -> Result<()> {
        let price = SwarmPrice {
            eikonal: self.eikonal(),
            terrain: self.terrain.input(),
            means: traffic.means.input(),
            traffic_columns: traffic.shape.size[0],
            traffic_side: traffic.shape.side,
            congestion,
        };
        // SAFETY: the traffic grid covers the cells, and seeds name fields that exist.
        unsafe { self.device.launch(self.eikonal().cells(), price) }
    }

    /// A round relaxes the tiles of both colours.
    pub(crate) fn relax(&self, rounds: u32) -> Result<()> {
        let eikonal = self.eikonal();
        let threads = eikonal.tile_columns.div_ceil(2) * eikonal.fields;
        let blocks = threads.div_ceil(SwarmRelax::KERNEL.block);
        let shape = Shape::blocks(blocks, eikonal.tile_rows);
        for round in 1..=rounds {
            // A solution has settled if a whole round changes nothing.
            if round == rounds {
                self.unsettled.fill(0)?;
            }
            for colour in 0..2 {
                let relax = SwarmRelax { eikonal, colour };
                // SAFETY: there is a row of blocks for each row of tiles, and all else is checked.
                unsafe { self.device.launch_blocks(shape, relax) }?;
            }
        }
        Ok(())
    }

    pub(crate) fn publish(&self) -> Result<()> {
        let publish = SwarmPublish {
            eikonal: self.eikonal(),
            terrain: self.terrain.input(),
            fields: self.bytes.output(),
            bytes_per_cell: self.bytes_per_cell,
        };
        // SAFETY: the buffers hold every cell, and a cell's guide is a cell.
        unsafe { self.device.launch(self.eikonal().cells(), publish) }?;
        if self.fits_constant_memory {
            self.bytes
                .copy_to_constant(&swarm::MODULE, "swarm_fields")?;
        }
        Ok(())
    }

    fn eikonal(&self) -> Eikonal<'_> {
        let [columns, rows] = self.size;
        Eikonal {
            columns,
            rows,
            tile_columns: columns.div_ceil(EIKONAL_TILE),
            tile_rows: rows.div_ceil(EIKONAL_TILE),
            fields: self.count,
            costs: self.costs.output(),
            times: self.times.output(),
            active: self.active.output(),
            unsettled: self.unsettled.output(),
        }
    }
}
