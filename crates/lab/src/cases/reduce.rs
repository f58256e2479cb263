//! The sum of a vector, in passes that each leave fewer items, so that it repeats exactly.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_compute::libraries::Blas;
use swarmfloor_compute::{Device, Work};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::lab_common::Noise;
use swarmfloor_kernels::abi::lab_vector::*;

use super::arrays;
use crate::check::{Item, Reference, noise_at, one_row, poison};
use crate::ladder::{Case, Climb, Rung, Size};

const PER_THREAD: Rung = Rung::variant(
    "per_thread",
    &[ReducePerThread::KERNEL],
    "Each thread adds up a run of items alone, which suits a CPU and scatters a warp's loads.",
);
const DIVERGENT: Rung = Rung::variant(
    "divergent",
    &[ReduceDivergent::KERNEL],
    "A tree in shared memory whose working threads are spread thinly over every warp.",
);
const BANK_CONFLICTS: Rung = Rung::variant(
    "bank_conflicts",
    &[ReduceBankConflicts::KERNEL],
    "The working threads are packed together, but their addresses collide in the banks.",
);
const SEQUENTIAL: Rung = Rung::variant(
    "sequential",
    &[ReduceSequential::KERNEL],
    "The top half is added to the bottom half, so neighbouring threads use neighbouring banks.",
);
const UNROLLED: Rung = Rung::variant(
    "unrolled",
    &[ReduceUnrolled::KERNEL],
    "The first addition happens while loading, and the tree's loop is unrolled.",
);
const SHUFFLES: Rung = Rung::variant(
    "warp_shuffles",
    &[ReduceShuffles::KERNEL],
    "Lanes pass values through registers, which leaves one barrier a block.",
);
const VECTORISED: Rung = Rung::variant(
    "vectorised",
    &[ReduceVectorised::KERNEL],
    "Each thread first adds several loads of 16 bytes, so the tree is a small part of the work.",
);
const CUBLAS: Rung = Rung::peer(
    "cublas",
    "cuBLAS",
    "cublasSasum, which is the sum of items that are not negative.",
);

pub(crate) const CASE: Case = Case {
    name: "reduce",
    summary: "The sum of a vector. The threads must cooperate, and the best hides that behind the loads.",
    rungs: &[
        &PER_THREAD,
        &DIVERGENT,
        &BANK_CONFLICTS,
        &SEQUENTIAL,
        &UNROLLED,
        &SHUFFLES,
        &VECTORISED,
        &CUBLAS,
    ],
    gpu_size: [1 << 28, 1, 1],
    cpu_size: [1 << 24, 1, 1],
    footprint: arrays::<2>,
    climb,
};

const ITEMS: Noise = Noise { seed: 1, low: 0.0 };
/// No pass leaves more than one sum for this many items.
const MIN_SHRINKAGE: u32 = 256;

/// Queues one pass, and returns how many sums it leaves.
type Pass = fn(&Device, Reduce<'_>) -> Result<u32>;

/// A pass that leaves a sum for each block.
fn by_blocks<A: Arguments>(
    device: &Device,
    count: u32,
    per_thread: u32,
    arguments: A,
) -> Result<u32> {
    let threads = count.div_ceil(per_thread);
    // SAFETY: a pass holds `count` items, and room for the sums of the least shrinkage.
    unsafe { device.launch(threads, arguments) }?;
    Ok(threads.div_ceil(A::KERNEL.block))
}

const PASSES: [(&Rung, Pass); 7] = [
    (&PER_THREAD, |device, pass| {
        let threads = pass.count.div_ceil(REDUCE_RUN);
        // SAFETY: a pass holds `count` items, and room for the sums of the least shrinkage.
        unsafe { device.launch(threads, ReducePerThread { pass }) }.map(|()| threads)
    }),
    (&DIVERGENT, |device, pass| {
        by_blocks(device, pass.count, 1, ReduceDivergent { pass })
    }),
    (&BANK_CONFLICTS, |device, pass| {
        by_blocks(device, pass.count, 1, ReduceBankConflicts { pass })
    }),
    (&SEQUENTIAL, |device, pass| {
        by_blocks(device, pass.count, 1, ReduceSequential { pass })
    }),
    (&UNROLLED, |device, pass| {
        by_blocks(
            device,
            pass.count,
            REDUCE_UNROLLED_ITEMS,
            ReduceUnrolled { pass },
        )
    }),
    (&SHUFFLES, |device, pass| {
        by_blocks(
            device,
            pass.count,
            REDUCE_SHUFFLED_ITEMS,
            ReduceShuffles { pass },
        )
    }),
    (&VECTORISED, |device, pass| {
        by_blocks(
            device,
            pass.count,
            REDUCE_VECTORISED_ITEMS,
            ReduceVectorised { pass },
        )
    }),
];

fn climb(climb: &mut Climb<'_>, [count, ..]: Size) -> Result<()> {
    let (device, work) = (climb.device, Work::each(count, 4.0, 1.0));
    let items = device.zeros(count as usize, "the vector")?;
    f32::fill(&items, one_row(count), ITEMS)?;
    let partial = || device.zeros::<f32>(count.div_ceil(MIN_SHRINKAGE) as usize, "partial sums");
    let (partials, total) = ([partial()?, partial()?], device.zeros::<f32>(1, "the sum")?);
    let exact: f64 = (0..count)
        .into_par_iter()
        .map(|at| noise_at::<f32>(ITEMS, at))
        .sum();
    let reference = Reference::new::<f32>(one_row(1), 0.0, |_, _| exact);

    for (rung, pass) in PASSES {
        // Returns the buffer that starts with the sum.
        let sum = || {
            let (mut from, mut count, mut turn) = (&items, count, 0);
            loop {
                let to = &partials[turn];
                count = pass(
                    device,
                    Reduce {
                        items: from.input(),
                        sums: to.output(),
                        count,
                    },
                )?;
                if count == 1 {
                    return anyhow::Ok(to);
                }
                (from, turn) = (to, 1 - turn);
            }
        };
        climb.rung(rung, work, |watch| {
            partials.iter().try_for_each(poison)?;
            watch.time(reference.compare(sum()?)?, || sum().map(drop))
        })?;
    }
    climb.rung(&CUBLAS, work, |watch| {
        let blas = Blas::open(device)?;
        let run = || blas.sum_of_magnitudes(&items, &total);
        watch.time(reference.verify(&total, run)?, run)
    })
}
