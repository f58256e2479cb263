//! cuBLAS.

use std::ptr::null_mut;

use anyhow::Result;
use bytemuck::Pod;
use cudarc::driver::sys::CUstream;

use super::{Library, Object, address, data_type, on_stream};
use crate::{Buffer, Device, Pitched};

static CUBLAS: Library = Library::new(
    "cuBLAS",
    [
        &["libcublas.so.13", "libcublas.so.12"],
        &["cublas64_13.dll", "cublas64_12.dll"],
    ],
);

const NOT_TRANSPOSED: i32 = 0;
/// `CUBLAS_COMPUTE_32F`, which does not round to TF32.
const SUM_IN_SINGLE_PRECISION: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;
const SCALARS_ON_HOST: i32 = 0;
const SCALARS_ON_DEVICE: i32 = 1;

/// cuBLAS, on one stream.
pub struct Blas {
    device: Device,
    handle: Object,
}

impl Blas {
    /// Fails if the library is not installed.
    pub fn open(device: &Device) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the signature is that of cublas_api.h, as are all below.
        on_stream(device, |_| unsafe {
            call!(CUBLAS, cublasCreate_v2(&mut handle => &mut Object))
        })?;
        let blas = Self {
            device: device.clone(),
            handle,
        };
        // SAFETY: `blas` keeps the stream alive.
        on_stream(device, |cuda| unsafe {
            call!(CUBLAS, cublasSetStream_v2(handle => Object, cuda.stream => CUstream))
        })?;
        Ok(blas)
    }

    /// y = a·x + y.
    pub fn saxpy(&self, a: f32, x: &Buffer<f32>, y: &Buffer<f32>) -> Result<()> {
        assert_eq!(x.len(), y.len());
        let count = i32::try_from(x.len())?;
        let [x, y] = [x, y].map(|buffer| address(&self.device, buffer));
        // SAFETY: both buffers hold `count` items.
        self.with_scalars(SCALARS_ON_HOST, || unsafe {
            call!(CUBLAS, cublasSaxpy_v2(
                self.handle => Object, count => i32, &a => &f32,
                x => u64, 1 => i32, y => u64, 1 => i32,
            ))
        })
    }

    /// Writes the sum of magnitudes to the first item of `sum`.
    pub fn sum_of_magnitudes(&self, x: &Buffer<f32>, sum: &Buffer<f32>) -> Result<()> {
        let count = i32::try_from(x.len())?;
        let [x, sum] = [x, sum].map(|buffer| address(&self.device, buffer));
        // SAFETY: `x` holds `count` items, and no allocation is smaller than one.
        self.with_scalars(SCALARS_ON_DEVICE, || unsafe {
            call!(CUBLAS, cublasSasum_v2(
                self.handle => Object, count => i32, x => u64, 1 => i32, sum => u64,
            ))
        })
    }

    /// c = a·b, in `f32` or in halves held as `u16`.
    pub fn multiply<T: Pod>(&self, a: &Pitched<T>, b: &Pitched<T>, c: &Pitched<T>) -> Result<()> {
        assert_eq!(
            (a.height(), a.width(), b.width()),
            (c.height(), b.height(), c.width())
        );
        let (kind, at) = (data_type::<T>(), |matrix: &Pitched<T>| {
            address(&self.device, matrix.buffer())
        });
        // cuBLAS stores columns, so it sees the transposes: cᵀ = bᵀ·aᵀ.
        // SAFETY: the sizes agree.
        self.with_scalars(SCALARS_ON_HOST, || unsafe {
            call!(CUBLAS, cublasGemmEx(
                self.handle => Object, NOT_TRANSPOSED => i32, NOT_TRANSPOSED => i32,
                c.width() => u32, c.height() => u32, a.width() => u32,
                &1.0 => &f32,
                at(b) => u64, kind => i32, b.pitch() => u32,
                at(a) => u64, kind => i32, a.pitch() => u32,
                &0.0 => &f32,
                at(c) => u64, kind => i32, c.pitch() => u32,
                SUM_IN_SINGLE_PRECISION => i32, DEFAULT_ALGORITHM => i32,
            ))
        })
    }

    fn with_scalars(&self, mode: i32, work: impl FnOnce() -> Result<()>) -> Result<()> {
        on_stream(&self.device, |_| {
            // SAFETY: this owns the handle.
            unsafe { call!(CUBLAS, cublasSetPointerMode_v2(self.handle => Object, mode => i32))? };
            work()
        })
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: this owns the handle, and destroying it waits for its work.
        let _ = on_stream(&self.device, |_| unsafe {
            call!(CUBLAS, cublasDestroy_v2(self.handle => Object))
        });
    }
}
