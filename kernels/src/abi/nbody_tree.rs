//! Gravity by a tree of cells (Barnes and Hut 1986), which is built anew at every step.

use bytemuck::{Pod, Zeroable};

use super::nbody::{Motion, NBODY_BLOCK, VECTOR_BODIES};
use super::{Float4, In, Out, Work};

kernel_module! {
    module nbody_tree("nbody/tree/tree.cu", architecture 61, uses nbody);
    constants {
        /// One key in this many bounds a bucket of the sort.
        SORT_BUCKET: u32 = 16;
        /// The most bodies in a cell that is not split, and in one whose bodies share a walk.
        TREE_LEAF: u32 = 8;
        TREE_GROUP: u32 = 64;
        WALK_BLOCK: u32 = 128;
        /// Blocks of a walk that share a multiprocessor.
        WALK_RESIDENT: u32 = 6;

        /// What `Tree::tallies` counts. The groups that each slice of a walk has taken come last.
        TALLY_LEAVES: u32 = 0;
        TALLY_GROUPS: u32 = 1;
        TALLY_TAKEN: u32 = 2;

        /// The bodies whose forces are compared with exact sums, and the parts of each sum.
        ERROR_SAMPLE: u32 = 1024;
        ERROR_PARTS: u32 = 256;
    }
    records {
        /// A body's place along the Morton curve, and in the lowest 32 bits its id.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        MortonKey {
            low: u64,
            high: u64,
        }

        /// Bodies that follow each other along the curve.
        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        Run {
            first: u32,
            end: u32,
        }

        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        BucketPlace {
            bucket: u32,
            place: u32,
        }

        /// The half of a cell that a walk reads to decide.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        CellOutline {
            /// The centre of mass, and the square of the distance within which it is opened.
            centre: Float4,
            bodies: Run,
            /// The one with fewer bodies is last.
            children: [u32; 2],
        }

        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Moments {
            mass: f32,
            /// Second moments about the centre of mass: xx, yy, zz, xy, xz, yz.
            second: [f32; 6],
            /// No body is further from the centre of mass.
            radius: f32,
        }

        #[derive(Pod, Zeroable)]
        Cell {
            outline: CellOutline,
            moments: Moments,
        }

        Tree<'a> {
            count: u32,
            keys: In<'a, MortonKey>,
            /// In the order of the keys.
            bodies: Out<'a, Float4>,
            /// How large a cell is split before each body, and after the last.
            levels: Out<'a, u16>,
            /// Numbered as by Karras (2012), by one end of their run. Most numbers are not in use.
            cells: Out<'a, Cell>,
            leaves: Out<'a, Run>,
            groups: Out<'a, Run>,
            tallies: Out<'a, u32>,
        }

        Walk<'a> {
            tree: Tree<'a>,
            softening_squared: f32,
            /// A walk is launched in slices, among which the groups are dealt.
            slice: u32,
            slices: u32,
            /// By id, in the unit of mass.
            accelerations: Out<'a, Float4>,
        }

        /// The squares of a sampled body's exact acceleration, and of the tree's error in it.
        #[derive(Pod, Zeroable)]
        SampledError {
            exact: f64,
            error: f64,
        }

        #[derive(PartialEq, Pod, Zeroable)]
        CellBox {
            low: [f32; 3],
            high: [f32; 3],
        }
    }
    kernels {
        /// Renews the keys where they are, so that they stay nearly in order.
        tree_keys(block 256, independent) TreeKeys<'a> {
            bodies: In<'a, Float4>,
            keys: Out<'a, MortonKey>,
            count: u32,
        } => does |keys| Work::each(keys.count, 48, 3);

        /// Draws one key from each `SORT_BUCKET` in a row.
        tree_sort_sample(block 256, independent) TreeSortSample<'a> {
            keys: In<'a, MortonKey>,
            sample: Out<'a, MortonKey>,
            samples: u32,
        } => does |draw| Work::each(draw.samples, 32, 0);

        /// Counts each key into its bucket, between two keys of the sorted sample.
        tree_sort_count(block 256, independent) TreeSortCount<'a> {
            keys: In<'a, MortonKey>,
            sample: In<'a, MortonKey>,
            counts: Out<'a, u32>,
            places: Out<'a, BucketPlace>,
            count: u32,
            samples: u32,
        } => does |sort| Work::each(sort.count, 24, 0);

        tree_sort_scatter(block 256, independent) TreeSortScatter<'a> {
            keys: In<'a, MortonKey>,
            places: In<'a, BucketPlace>,
            starts: In<'a, u32>,
            scattered: Out<'a, MortonKey>,
            buckets: Out<'a, u32>,
            count: u32,
        } => does |sort| Work::each(sort.count, 44, 0);

        /// Moves each key to its rank in its bucket, which undoes the atomics' order.
        tree_sort_rank(block 256, independent) TreeSortRank<'a> {
            scattered: In<'a, MortonKey>,
            buckets: In<'a, u32>,
            starts: In<'a, u32>,
            keys: Out<'a, MortonKey>,
            scans: Out<'a, u32>,
            count: u32,
        } => does |sort| Work::each(sort.count, 36, 0);

        /// Puts the bodies in the order of their keys, and finds the levels between them.
        tree_gather(block 256, independent) TreeGather<'a> {
            tree: Tree<'a>,
            bodies: In<'a, Float4>,
        } => does |gather| Work::each(gather.tree.count, 50, 0);

        /// Lists the largest cells of at most `TREE_LEAF` bodies.
        tree_leaves(block 256, independent) TreeLeaves<'a> {
            tree: Tree<'a>,
        } => does |find| Work::each(find.tree.count, 4, 0);

        /// Builds every cell from the leaves up, and lists the groups.
        tree_cells(block 128, independent) TreeCells<'a> {
            tree: Tree<'a>,
            /// For each split, the far end of the child that was done first, plus 1.
            arrivals: Out<'a, u32>,
            opening_angle: f32,
            total_mass: f32,
        } => does |build| Work::each(build.tree.count, 40, 40);

        /// A warp walks the tree for each group of bodies.
        tree_forces(block WALK_BLOCK, cooperative) TreeForces<'a> {
            walk: Walk<'a>,
        } => does |forces| forces.walk.work();

        /// One thread does, with the bodies in the lanes of the CPU's vector registers.
        tree_forces_serial(block 1, independent) TreeForcesSerial<'a> {
            walk: Walk<'a>,
        } => does |forces| forces.walk.work();

        /// The same two walks, which also give each body's potential.
        tree_potentials(block WALK_BLOCK, cooperative) TreePotentials<'a> {
            walk: Walk<'a>,
            potentials: Out<'a, f64>,
        } => does |forces| forces.walk.work();

        tree_potentials_serial(block 1, independent) TreePotentialsSerial<'a> {
            walk: Walk<'a>,
            potentials: Out<'a, f64>,
        } => does |forces| forces.walk.work();

        tree_leapfrog(block NBODY_BLOCK, independent) TreeLeapfrog<'a> {
            motion: Motion<'a>,
            accelerations: In<'a, Float4>,
            mass_unit: f32,
        } => does |leap| Work::each(leap.motion.count, 96, 24);

        /// One part of the exact sums for the sampled bodies to each row of the launch.
        tree_exact_sample(block ERROR_SAMPLE / VECTOR_BODIES, independent) TreeExactSample<'a> {
            bodies: In<'a, Float4>,
            parts: Out<'a, Float4>,
            count: u32,
            softening_squared: f32,
        } => does |sum| Work::each(sum.count, 16, 20 * ERROR_SAMPLE);

        tree_errors(block 128, independent) TreeErrors<'a> {
            parts: In<'a, Float4>,
            accelerations: In<'a, Float4>,
            errors: Out<'a, SampledError>,
            count: u32,
        } => does |_| Work::each(ERROR_SAMPLE, 16 * ERROR_PARTS + 32, 3 * ERROR_PARTS);

        /// For evenly spread bodies, the largest cell around each that has at most `most` bodies.
        tree_boxes(block 128, independent) TreeBoxes<'a> {
            tree: Tree<'a>,
            boxes: Out<'a, CellBox>,
            probes: u32,
            most: u32,
        } => does |find| Work::each(find.probes, 56, 12);
    }
}

impl Walk<'_> {
    /// Only the device knows how many cells a body meets, so this counts the pulls in its leaf.
    fn work(&self) -> Work {
        Work::each(self.tree.count / self.slices, 48, 20 * TREE_LEAF)
    }
}
