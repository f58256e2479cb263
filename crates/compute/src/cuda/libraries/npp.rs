//! The filters of NVIDIA Performance Primitives. All of them repeat the image's edges.

use anyhow::Result;
use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUstream, CUstream_flags};

use super::{Library, address, on_stream};
use crate::{Buffer, Device, Pitched};

static NPP: Library = Library::new(
    "NPP",
    [
        &["libnppif.so.13", "libnppif.so.12"],
        &["nppif64_13.dll", "nppif64_12.dll"],
    ],
);

const MASK_3_BY_3: i32 = 200;
const REPEAT_EDGES: i32 = 2;

/// `NppiSize` and `NppiPoint`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Pair(u32, u32);

/// `NppStreamContext`.
#[derive(Clone, Copy)]
#[repr(C)]
struct StreamContext {
    stream: CUstream,
    device: i32,
    processors: i32,
    threads_per_processor: i32,
    threads_per_block: i32,
    shared_bytes_per_block: usize,
    compute_capability: [i32; 2],
    stream_flags: u32,
    reserved: i32,
}

/// NVIDIA Performance Primitives, on one stream.
pub struct Npp {
    device: Device,
    context: StreamContext,
}

impl Npp {
    /// Fails if the library is not installed.
    pub fn open(device: &Device) -> Result<Self> {
        let context = on_stream(device, |cuda| {
            let ask = |which| cuda.context.attribute(which);
            Ok(StreamContext {
                stream: cuda.stream,
                device: cuda.context.device(),
                processors: ask(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_per_processor: ask(
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                )?,
                threads_per_block: ask(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                shared_bytes_per_block: ask(
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
                )? as usize,
                compute_capability: [
                    ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                    ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
                ],
                stream_flags: CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
                reserved: 0,
            })
        })?;
        Ok(Self {
            device: device.clone(),
            context,
        })
    }

    /// The 3×3 Gaussian, whose σ is 1.
    pub fn gaussian_3_by_3(&self, from: &Pitched<f32>, to: &Pitched<f32>) -> Result<()> {
        let (from, to, size, step) = self.describe(from, to);
        // SAFETY: the signature is that of nppi_filtering_functions.h, and the sizes agree.
        on_stream(&self.device, |_| unsafe {
            call!(NPP, nppiFilterGaussBorder_32f_C1R_Ctx(
                from => u64, step => u32, size => Pair, Pair(0, 0) => Pair,
                to => u64, step => u32, size => Pair,
                MASK_3_BY_3 => i32, REPEAT_EDGES => i32, self.context => StreamContext,
            ))
        })
    }

    /// Filters the rows into `between`, then its columns, with an odd number of weights.
    pub fn separable(
        &self,
        weights: &Buffer<f32>,
        [from, between, to]: [&Pitched<f32>; 3],
    ) -> Result<()> {
        let (taps, weights) = (weights.len() as u32, address(&self.device, weights));
        let (from, middle, size, step) = self.describe(from, between);
        let (_, to, ..) = self.describe(between, to);
        // SAFETY: the signatures are those of nppi_filtering_functions.h, and the sizes agree.
        on_stream(&self.device, |_| unsafe {
            call!(NPP, nppiFilterRowBorder_32f_C1R_Ctx(
                from => u64, step => u32, size => Pair, Pair(0, 0) => Pair,
                middle => u64, step => u32, size => Pair,
                weights => u64, taps => u32, taps / 2 => u32,
                REPEAT_EDGES => i32, self.context => StreamContext,
            ))?;
            call!(NPP, nppiFilterColumnBorder_32f_C1R_Ctx(
                middle => u64, step => u32, size => Pair, Pair(0, 0) => Pair,
                to => u64, step => u32, size => Pair,
                weights => u64, taps => u32, taps / 2 => u32,
                REPEAT_EDGES => i32, self.context => StreamContext,
            ))
        })
    }

    /// Both addresses, and the size and the bytes per row that the images share.
    fn describe(&self, from: &Pitched<f32>, to: &Pitched<f32>) -> (u64, u64, Pair, u32) {
        assert_eq!((from.width(), from.height()), (to.width(), to.height()));
        (
            address(&self.device, from.buffer()),
            address(&self.device, to.buffer()),
            Pair(from.width(), from.height()),
            from.pitch() * size_of::<f32>() as u32,
        )
    }
}
