//! All-pairs gravity in three dimensions.

use bytemuck::{Pod, Zeroable};

use super::common::Drawing;
use super::{Float4, In, Out, Work};

kernel_module! {
    module nbody("nbody/nbody.cu", architecture 61, uses common);
    constants {
        NBODY_BLOCK: u32 = 128;
        /// Bodies that one thread holds in each variant that holds several.
        COARSENED_BODIES: u32 = 4;
        SYMMETRIC_BODIES: u32 = 8;
        VECTOR_BODIES: u32 = 16;
        /// Blocks of the symmetric variant that share a multiprocessor.
        SYMMETRIC_RESIDENT: u32 = 4;
        /// Bodies without mass fill the arrays up to a multiple of this, so that no loop has a tail.
        NBODY_PADDING: u32 = 512;

        NBODY_BY_SPEED: u32 = 0;
    }
    records {
        /// What a force kernel reads and adds to.
        Gravity<'a> {
            /// x, y, z, and mass as a share of the mass unit.
            bodies: In<'a, Float4>,
            /// Accelerations in fixed point: a plane of `padded` words for the low part of each
            /// axis, then one for the high part of each.
            sums: Out<'a, u64>,
            padded: u32,
            softening_squared: f32,
            /// From an acceleration to the unit of the high part.
            to_fixed: f32,
            /// A step's blocks across are launched in slices. This launch has these of them.
            first_block: u32,
            launched_blocks: u32,
            all_blocks: u32,
        }

        /// What a leapfrog step moves.
        Motion<'a> {
            positions: Out<'a, Float4>,
            velocities: Out<'a, Float4>,
            midpoints: Out<'a, Float4>,
            count: u32,
            dt: f32,
            next_dt: f32,
        }

        #[derive(Default, Pod, Zeroable)]
        Totals {
            kinetic: f64,
            potential: f64,
            momentum: [f64; 3],
            /// The sum of every body's mass times its speed.
            motion: f64,
        }
    }
    kernels {
        /// A thread per body, reading the others from global memory.
        nbody_naive(block NBODY_BLOCK, independent) NbodyNaive<'a> {
            gravity: Gravity<'a>,
        } => does |forces| forces.gravity.work(INTERACTION);

        /// A thread per body, reading the others from tiles in shared memory.
        nbody_tiled(block NBODY_BLOCK, cooperative) NbodyTiled<'a> {
            gravity: Gravity<'a>,
        } => does |forces| forces.gravity.work(INTERACTION);

        /// Several bodies per thread, so that each read of a tile serves them all.
        nbody_coarsened(block NBODY_BLOCK, cooperative) NbodyCoarsened<'a> {
            gravity: Gravity<'a>,
        } => does |forces| forces.gravity.work(INTERACTION);

        /// Each pair once, for both of its bodies.
        nbody_symmetric(block NBODY_BLOCK, cooperative) NbodySymmetric<'a> {
            gravity: Gravity<'a>,
        } => does |forces| forces.gravity.work((INTERACTION + MIRROR_IMAGE) / 2.0);

        /// Bodies side by side in the lanes of the CPU's vector registers.
        nbody_vector(block NBODY_PADDING / VECTOR_BODIES, independent) NbodyVector<'a> {
            gravity: Gravity<'a>,
        } => does |forces| forces.gravity.work(INTERACTION);

        /// Drift, kick, drift; then clears the sums and drifts to where the next forces are taken.
        nbody_leapfrog(block NBODY_BLOCK, independent) NbodyLeapfrog<'a> {
            motion: Motion<'a>,
            sums: Out<'a, u64>,
            padded: u32,
            from_fixed: f32,
        } => does |leap| Work::each(leap.motion.count, 128, 24);

        /// Each body's potential, per unit of its own mass.
        nbody_potential(block NBODY_PADDING / VECTOR_BODIES, independent) NbodyPotential<'a> {
            positions: In<'a, Float4>,
            potentials: Out<'a, f64>,
            padded: u32,
            softening_squared: f32,
            /// The sources that this launch adds to the sums of those before.
            begin: u32,
            end: u32,
        } => does |sum| Work::each(sum.padded, 24, 12.0 * f64::from(sum.end - sum.begin));

        /// A share of the totals for each thread, which the host adds up.
        nbody_totals(block NBODY_BLOCK, independent) NbodyTotals<'a> {
            positions: In<'a, Float4>,
            velocities: In<'a, Float4>,
            potentials: In<'a, f64>,
            totals: Out<'a, Totals>,
            count: u32,
        } => does |sum| Work::each(sum.count, 40, 20);

        nbody_draw(block 256, independent) NbodyDraw<'a> {
            positions: In<'a, Float4>,
            velocities: In<'a, Float4>,
            drawing: Drawing<'a>,
            fastest: f32,
            /// The first body of the second galaxy.
            second_galaxy: u32,
        } => does |draw| Work::each(draw.drawing.count, 48, 8);
    }
}

/// The customary count of operations for one body's pull on another, and what the pull back adds.
const INTERACTION: f64 = 20.0;
const MIRROR_IMAGE: f64 = 7.0;

impl Gravity<'_> {
    fn work(&self, flops_per_interaction: f64) -> Work {
        Work::each(
            f64::from(self.padded) * f64::from(self.launched_blocks) / f64::from(self.all_blocks),
            40,
            flops_per_interaction * f64::from(self.padded),
        )
    }
}
