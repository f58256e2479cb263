//! y = a·x + y: nothing but memory traffic, so it shows how memory likes to be read.

use anyhow::Result;
use swarmfloor_compute::libraries::Blas;
use swarmfloor_compute::{Buffer, Device, Place, Work};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::lab_common::Noise;
use swarmfloor_kernels::abi::lab_vector::*;

use super::arrays;
use crate::check::{Item, Reference, Verdict, noise_at, one_row};
use crate::ladder::{Case, Climb, Rung, Size};

const STRIDED: Rung = Rung::variant(
    "strided",
    &[SaxpyStrided::KERNEL],
    "Each thread takes a run of items, so one load of a warp touches 32 cache lines.",
);
const COALESCED: Rung = Rung::variant(
    "coalesced",
    &[SaxpyCoalesced::KERNEL],
    "Neighbouring threads take neighbouring items, so one load of a warp is one cache line.",
);
const GRID_STRIDE: Rung = Rung::variant(
    "grid_stride",
    &[SaxpyGridStride::KERNEL],
    "Just enough blocks to fill the device, each stepping through the vectors.",
);
const FLOAT4: Rung = Rung::variant(
    "float4",
    &[SaxpyFloat4::KERNEL],
    "Each thread moves 16 bytes at a time, which keeps four times as many bytes in flight.",
);
const VECTOR_ADD: Rung = Rung::variant(
    "vector_add",
    &[SaxpyFloat4::KERNEL],
    "z = x + y by the same kernel: as many bytes, written to a third vector.",
)
.aside();
const UNIFIED: Rung = Rung::variant(
    "unified",
    &[SaxpyFloat4::KERNEL],
    "Small vectors in unified memory that start on the host, and arrive by page faults.",
)
.aside();
const PREFETCHED: Rung = Rung::variant(
    "unified_prefetch",
    &[SaxpyFloat4::KERNEL],
    "The same, with both vectors prefetched in bulk before the kernel starts.",
)
.aside();
const CUBLAS: Rung = Rung::peer("cublas", "cuBLAS", "cublasSaxpy.");

pub(crate) const CASE: Case = Case {
    name: "saxpy",
    summary: "y = a·x + y. It is all memory traffic, so it shows how memory likes to be read.",
    rungs: &[
        &STRIDED,
        &COALESCED,
        &GRID_STRIDE,
        &FLOAT4,
        &VECTOR_ADD,
        &UNIFIED,
        &PREFETCHED,
        &CUBLAS,
    ],
    gpu_size: [1 << 28, 1, 1],
    cpu_size: [1 << 24, 1, 1],
    footprint: arrays::<3>,
    climb,
};

/// A GPU can hang when unified memory outgrows it, so these rungs stay small.
const MAX_UNIFIED: u32 = 1 << 22;

const A: f32 = 0.75;
const X: Noise = Noise { seed: 1, low: 0.0 };
const Y: Noise = Noise { seed: 2, low: 0.0 };

type Launcher = fn(&Device, Saxpy<'_>) -> Result<()>;

fn float4(device: &Device, saxpy: Saxpy<'_>) -> Result<()> {
    // SAFETY: both vectors hold `count` items.
    unsafe { device.launch(saxpy.count.div_ceil(4), SaxpyFloat4 { saxpy }) }
}

fn climb(climb: &mut Climb<'_>, size @ [count, ..]: Size) -> Result<()> {
    let device = climb.device;
    let vectors = Vectors::new(count, || device.zeros(count as usize, "a vector"))?;
    let launchers: [(_, Launcher); 4] = [
        (&STRIDED, |device, saxpy| {
            // SAFETY: both vectors hold `count` items.
            unsafe { device.launch(saxpy.count.div_ceil(SAXPY_RUN), SaxpyStrided { saxpy }) }
        }),
        (&COALESCED, |device, saxpy| {
            // SAFETY: both vectors hold `count` items.
            unsafe { device.launch(saxpy.count, SaxpyCoalesced { saxpy }) }
        }),
        (&GRID_STRIDE, |device, saxpy| {
            // SAFETY: both vectors hold `count` items.
            unsafe { device.launch(device.info().processors * 2048, SaxpyGridStride { saxpy }) }
        }),
        (&FLOAT4, float4),
    ];
    for (rung, launch) in launchers {
        let run = || launch(device, vectors.job());
        climb.rung(rung, Work::each(count, 12.0, 2.0), |watch| {
            watch.time(vectors.verify(run)?, run)
        })?;
    }

    climb.rung(&VECTOR_ADD, Work::each(count, 12.0, 1.0), |watch| {
        let z = device.zeros(count as usize, "a vector")?;
        let run = || {
            float4(
                device,
                Saxpy {
                    a: 1.0,
                    out: z.output(),
                    ..vectors.job()
                },
            )
        };
        vectors.fill()?;
        watch.time(reference(count, 1.0).verify(&z, run)?, run)
    })?;

    let few = count.min(MAX_UNIFIED);
    climb.size = [few, 1, 1];
    for (rung, prefetch) in [(&UNIFIED, false), (&PREFETCHED, true)] {
        climb.rung(rung, Work::each(few, 12.0, 2.0), |watch| {
            let vectors = Vectors::new(few, || device.unified(few as usize, "a vector"))?;
            let run = || {
                if prefetch {
                    vectors.move_to(Place::Device)?;
                }
                float4(device, vectors.job())
            };
            watch.time_after(vectors.verify(run)?, &|| vectors.move_to(Place::Host), run)
        })?;
    }
    climb.size = size;

    climb.rung(&CUBLAS, Work::each(count, 12.0, 2.0), |watch| {
        let blas = Blas::open(device)?;
        let run = || blas.saxpy(A, &vectors.x, &vectors.y);
        watch.time(vectors.verify(run)?, run)
    })
}

fn reference(count: u32, a: f32) -> Reference {
    Reference::new::<f32>(one_row(count), 0.0, |at, _| {
        f64::from(a) * noise_at::<f32>(X, at) + noise_at::<f32>(Y, at)
    })
}

struct Vectors {
    x: Buffer<f32>,
    y: Buffer<f32>,
    count: u32,
}

impl Vectors {
    fn new(count: u32, allocate: impl Fn() -> Result<Buffer<f32>>) -> Result<Self> {
        Ok(Self {
            x: allocate()?,
            y: allocate()?,
            count,
        })
    }

    fn fill(&self) -> Result<()> {
        f32::fill(&self.x, one_row(self.count), X)?;
        f32::fill(&self.y, one_row(self.count), Y)
    }

    fn job(&self) -> Saxpy<'_> {
        Saxpy {
            a: A,
            x: self.x.input(),
            y: self.y.input(),
            out: self.y.output(),
            count: self.count,
        }
    }

    fn verify(&self, run: impl FnOnce() -> Result<()>) -> Result<Verdict> {
        self.fill()?;
        run()?;
        reference(self.count, A).compare(&self.y)
    }

    fn move_to(&self, place: Place) -> Result<()> {
        self.x.prefetch(place)?;
        self.y.prefetch(place)
    }
}
