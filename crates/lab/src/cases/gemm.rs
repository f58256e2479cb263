//! Matrix products: all arithmetic, so each rung finds a way to reuse what it has loaded.

use anyhow::Result;
use swarmfloor_compute::libraries::Blas;
use swarmfloor_compute::{Device, Pitched, Shape, Work};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::lab_common::Noise;
use swarmfloor_kernels::abi::lab_gemm::*;
use swarmfloor_kernels::abi::lab_hopper::*;
use swarmfloor_kernels::abi::lab_tensor::*;

use super::arrays;
use crate::check::{Item, Reference, noise_at};
use crate::ladder::{Case, Climb, Rung, Size};

const NAIVE_IDEA: &str =
    "A thread makes one item of C, with two loads from global memory for each multiply-add.";
const TILES_IDEA: &str =
    "A block shares tiles of A and B, so the two loads come from shared memory.";
const REGISTERS_IDEA: &str =
    "A thread keeps 8×8 sums in registers, and feeds 64 multiply-adds with four float4 loads.";

const NAIVE: Rung = Rung::variant("naive", &[SgemmNaive::KERNEL], NAIVE_IDEA);
const TILES: Rung = Rung::variant("shared_tiles", &[SgemmTiles::KERNEL], TILES_IDEA);
const REGISTERS: Rung = Rung::variant("register_tiles", &[SgemmRegisters::KERNEL], REGISTERS_IDEA);
const PIPELINED: Rung = Rung::variant(
    "pipelined",
    &[SgemmPipelined::KERNEL],
    "A thread keeps 16×8 sums, and double buffers let the next loads overlap the arithmetic.",
);
const CUBLAS: Rung = Rung::peer(
    "cublas",
    "cuBLAS",
    "cublasGemmEx with 32-bit sums and no TF32.",
);

const HALF_NAIVE: Rung = Rung::variant("naive", &[HgemmNaive::KERNEL], NAIVE_IDEA);
const HALF_TILES: Rung = Rung::variant("shared_tiles", &[HgemmTiles::KERNEL], TILES_IDEA);
const HALF_REGISTERS: Rung =
    Rung::variant("register_tiles", &[HgemmRegisters::KERNEL], REGISTERS_IDEA);
const TENSOR: Rung = Rung::variant(
    "tensor_cores",
    &[HgemmMma::KERNEL],
    "A warp multiplies 16×16 by 16×8 in one mma instruction, fed from swizzled shared memory.",
);
const TENSOR_PIPELINED: Rung = Rung::variant(
    "tensor_pipelined",
    &[HgemmPipelined::KERNEL],
    "Asynchronous copies fill the next stages of shared memory while the tensor cores work.",
);
const WARPGROUPS: Rung = Rung::variant(
    "warpgroups",
    &[HgemmWarpgroups::KERNEL],
    "Four warps multiply 64×16 by 16×256 with wgmma, straight from shared memory and without waiting.",
);

pub(crate) const SGEMM: Case = Case {
    name: "sgemm",
    summary: "A matrix product in single precision. Each rung reuses what it has loaded more often.",
    rungs: &[&NAIVE, &TILES, &REGISTERS, &PIPELINED, &CUBLAS],
    gpu_size: [4096; 3],
    cpu_size: [320; 3],
    footprint: arrays::<3>,
    climb: sgemm,
};

pub(crate) const HGEMM: Case = Case {
    name: "hgemm",
    summary: "A matrix product in half precision with 32-bit sums, which tensor cores are built for.",
    rungs: &[
        &HALF_NAIVE,
        &HALF_TILES,
        &HALF_REGISTERS,
        &TENSOR,
        &TENSOR_PIPELINED,
        &WARPGROUPS,
        &CUBLAS,
    ],
    gpu_size: [4096; 3],
    cpu_size: [320; 3],
    footprint: arrays::<2>,
    climb: hgemm,
};

const A: Noise = Noise { seed: 1, low: -0.5 };
const B: Noise = Noise { seed: 2, low: -0.5 };
/// The error allowed for each term of a sum. Rounding the inputs to TF32 would exceed it.
const TOLERANCE_PER_TERM: f64 = 2e-7;

fn sgemm(climb: &mut Climb<'_>, size: Size) -> Result<()> {
    let product = Product::<f32>::new(climb.device, size)?;
    let [a, b, c] = [&product.a, &product.b, &product.c].map(Pitched::buffer);
    let gemm = Sgemm {
        a: a.input(),
        b: b.input(),
        c: c.output(),
        size: product.size(),
    };
    let small = product.tiles(GEMM_TILE, GEMM_TILE);
    product.rung(climb, &NAIVE, small, SgemmNaive { gemm })?;
    product.rung(climb, &TILES, small, SgemmTiles { gemm })?;
    let large = product.tiles(GEMM_REGISTER_TILE, GEMM_REGISTER_TILE);
    product.rung(climb, &REGISTERS, large, SgemmRegisters { gemm })?;
    product.rung(climb, &PIPELINED, large, SgemmPipelined { gemm })?;
    product.cublas(climb)
}

fn hgemm(climb: &mut Climb<'_>, size: Size) -> Result<()> {
    let product = Product::<u16>::new(climb.device, size)?;
    let [a, b, c] = [&product.a, &product.b, &product.c].map(Pitched::buffer);
    let gemm = Hgemm {
        a: a.input(),
        b: b.input(),
        c: c.output(),
        size: product.size(),
    };
    let small = product.tiles(GEMM_TILE, GEMM_TILE);
    product.rung(climb, &HALF_NAIVE, small, HgemmNaive { gemm })?;
    product.rung(climb, &HALF_TILES, small, HgemmTiles { gemm })?;
    let large = product.tiles(GEMM_REGISTER_TILE, GEMM_REGISTER_TILE);
    product.rung(climb, &HALF_REGISTERS, large, HgemmRegisters { gemm })?;

    let staged = |rows: u32, columns: u32, stages: u32| Shape {
        shared_bytes: stages * (rows + columns) * TENSOR_DEPTH * size_of::<u16>() as u32,
        ..product.tiles(rows, columns)
    };
    product.rung(
        climb,
        &TENSOR,
        staged(TENSOR_TILE, TENSOR_TILE, 1),
        HgemmMma { gemm },
    )?;
    let pipelined = staged(TENSOR_TILE, TENSOR_TILE, TENSOR_STAGES);
    product.rung(climb, &TENSOR_PIPELINED, pipelined, HgemmPipelined { gemm })?;
    let mut hopper = staged(HOPPER_ROWS, HOPPER_COLUMNS, HOPPER_STAGES);
    hopper.shared_bytes += HOPPER_ALIGNMENT;
    product.rung(climb, &WARPGROUPS, hopper, HgemmWarpgroups { gemm })?;
    product.cublas(climb)
}

struct Product<T> {
    a: Pitched<T>,
    b: Pitched<T>,
    c: Pitched<T>,
    reference: Reference,
    work: Work,
}

impl<T: Item> Product<T> {
    fn new(device: &Device, size @ [m, n, k]: Size) -> Result<Self> {
        let matrix = |columns, rows| device.pitched::<T>(columns, rows, "a matrix");
        let (a, b, c) = (matrix(k, m)?, matrix(n, k)?, matrix(n, m)?);
        T::fill(a.buffer(), a.plane(), A)?;
        T::fill(b.buffer(), b.plane(), B)?;
        let reference = Reference::new::<T>(
            c.plane(),
            TOLERANCE_PER_TERM * f64::from(k),
            |column, row| {
                (0..k)
                    .map(|term| {
                        noise_at::<T>(A, row * k + term) * noise_at::<T>(B, term * n + column)
                    })
                    .sum()
            },
        );
        let [m, n, k] = size.map(f64::from);
        let work = Work {
            bytes: (m * k + k * n + m * n) * size_of::<T>() as f64,
            flops: 2.0 * m * n * k,
        };
        Ok(Self {
            a,
            b,
            c,
            reference,
            work,
        })
    }

    fn size(&self) -> GemmSize {
        GemmSize {
            m: self.c.height(),
            n: self.c.width(),
            k: self.a.width(),
            a_pitch: self.a.pitch(),
            b_pitch: self.b.pitch(),
            c_pitch: self.c.pitch(),
        }
    }

    fn tiles(&self, rows: u32, columns: u32) -> Shape {
        Shape::blocks(
            self.c.width().div_ceil(columns),
            self.c.height().div_ceil(rows),
        )
    }

    fn rung(
        &self,
        climb: &mut Climb<'_>,
        rung: &'static Rung,
        shape: Shape,
        arguments: impl Arguments + Copy,
    ) -> Result<()> {
        // SAFETY: the arguments describe this product's matrices, and kernels check their edges.
        let run = || unsafe { self.c.buffer().device().launch_blocks(shape, arguments) };
        climb.rung(rung, self.work, |watch| {
            watch.time(self.reference.verify(self.c.buffer(), run)?, run)
        })
    }

    fn cublas(&self, climb: &mut Climb<'_>) -> Result<()> {
        climb.rung(&CUBLAS, self.work, |watch| {
            let blas = Blas::open(self.c.buffer().device())?;
            let run = || blas.multiply(&self.a, &self.b, &self.c);
            watch.time(self.reference.verify(self.c.buffer(), run)?, run)
        })
    }
}
