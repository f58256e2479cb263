//! The uniform grid: a counting sort of 2D agents by cell, then by key within a cell.

use bytemuck::{Pod, Zeroable};

use super::{Float4, In, Out, Work};

kernel_module! {
    module grid("common/grid.cu", architecture 61);
    constants {
        GRID_SCAN_BLOCK: u32 = 1024;
        /// Cells that one block scans. The cell arrays are padded to a whole number of tiles.
        GRID_SCAN_TILE: u32 = GRID_SCAN_BLOCK * 4;
        /// `grid_sort_small` takes grids of fewer cells than this.
        GRID_SMALL_CELLS: u32 = 8192;
        /// Agents far from all others follow the sorted ones, so that a loop may read past its end.
        GRID_GUARDS: u32 = 16;
    }
    records {
        /// Cells run from the origin; positions beyond them fall in the nearest edge cell.
        GridShape {
            columns: u32,
            rows: u32,
            columns_per_unit: f32,
            rows_per_unit: f32,
        }

        /// Agents in cell order: x, y, vx, vy.
        SortedAgents<'a> {
            shape: GridShape,
            count: u32,
            states: In<'a, Float4>,
            keys: In<'a, u32>,
            /// Cell `c` holds the agents from `starts[c]` to `starts[c + 1]`.
            starts: In<'a, u32>,
            /// How often the grid has been sorted: a step counter that lives on the device, so
            /// that one step's launches equal the next's and can be replayed as a graph.
            sorts: In<'a, u32>,
        }

        /// An agent's place in the chain of those that moved to its cell.
        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        Link {
            next: u32,
            key: u32,
        }

        /// Where a step leaves its agents for the next sort.
        MovedAgents<'a> {
            states: Out<'a, Float4>,
            links: Out<'a, Link>,
            /// The last agent to reach each cell. Chains end by their count, so none is cleared.
            heads: Out<'a, u32>,
            counts: Out<'a, u32>,
        }

        GridSorting<'a> {
            shape: GridShape,
            count: u32,
            moved: MovedAgents<'a>,
            starts: Out<'a, u32>,
            states: Out<'a, Float4>,
            keys: Out<'a, u32>,
            sorts: Out<'a, u32>,
        }
    }
    kernels {
        /// Counts agents that are in no order; a step counts its own as it moves them.
        grid_count(block 256, independent) GridCount<'a> {
            agents: SortedAgents<'a>,
            moved: MovedAgents<'a>,
            stretch: f32,
        } => does |grid| Work::each(grid.agents.count, 44, 4);

        /// Turns counts into starts and clears them, on one thread.
        grid_scan_serial(block 1, independent) GridScanSerial<'a> {
            counts: Out<'a, u32>,
            starts: Out<'a, u32>,
            cells: u32,
        } => does |scan| Work::each(scan.cells + 1, 12, 0);

        /// The same in one pass of many blocks, each of which looks back at the tiles before it.
        grid_scan(block GRID_SCAN_BLOCK, cooperative) GridScan<'a> {
            counts: Out<'a, u32>,
            starts: Out<'a, u32>,
            tiles: Out<'a, u64>,
            sorts: In<'a, u32>,
        } => does |_, threads| Work::each(threads, 12 * GRID_SCAN_TILE / GRID_SCAN_BLOCK, 0);

        /// Moves each agent to its cell, at the rank of its key, which undoes the atomics' order.
        grid_sort(block 256, independent) GridSort<'a> {
            sort: GridSorting<'a>,
        } => does |grid| Work::each(grid.sort.count, 44, 2);

        /// The same for two agents to a thread.
        grid_sort_pairs(block 256, independent) GridSortPairs<'a> {
            sort: GridSorting<'a>,
        } => does |grid| Work::each(grid.sort.count, 44, 2);

        /// The scan and the sort in one launch: each block scans all the cells for itself.
        grid_sort_small(block 512, cooperative) GridSortSmall<'a> {
            sort: GridSorting<'a>,
            /// Blocks that have read the counts. Zero between launches.
            finished: Out<'a, u32>,
        } => does |grid| Work::each(grid.sort.count, 44, 2);

        /// Agents per cell, averaged over blocks of cells, as an image from the bottom row up.
        grid_occupancy(block 128, independent) GridOccupancy<'a> {
            agents: SortedAgents<'a>,
            cells_per_pixel: [u32; 2],
            width: u32,
            height: u32,
            image: Out<'a, f32>,
        } => does |image| Work::each(image.width * image.height, 8 * image.cells_per_pixel[1] + 4, 1);
    }
}

impl GridShape {
    /// How many cells it has.
    pub fn cells(&self) -> u32 {
        self.columns * self.rows
    }
}
