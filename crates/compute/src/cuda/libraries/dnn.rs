//! cuDNN's convolution, on one channel. It takes pixels outside the image as zero.

use std::ptr::null_mut;

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use cudarc::driver::sys::CUstream;

use super::{Library, Object, address, data_type, on_stream};
use crate::{Buffer, Pitched};

static CUDNN: Library = Library::new(
    "cuDNN",
    [
        &["libcudnn.so.9", "libcudnn.so.8"],
        &["cudnn64_9.dll", "cudnn64_8.dll"],
    ],
);

const CHANNELS_FIRST: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
/// `CUDNN_FMA_MATH`, which does not round to TF32.
const FULL_PRECISION: i32 = 3;
const ALGORITHMS: usize = 8;

/// `cudnnConvolutionFwdAlgoPerf_t`.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Candidate {
    algorithm: i32,
    status: i32,
    milliseconds: f32,
    workspace_bytes: usize,
    rest: [i32; 5],
}

/// A 3×3 convolution from one image to another.
pub struct Convolution<'a, T: Pod> {
    from: &'a Pitched<T>,
    to: &'a Pitched<T>,
    weights: Buffer<T>,
    /// The algorithm that cuDNN chose, with its workspace.
    plan: Option<(i32, Buffer<u8>)>,
    handle: Object,
    tensor: Object,
    filter: Object,
    convolution: Object,
}

impl<'a, T: Pod> Convolution<'a, T> {
    /// In `f32`, or in halves held as `u16`.
    pub fn plan(weights: &[T; 9], from: &'a Pitched<T>, to: &'a Pitched<T>) -> Result<Self> {
        assert_eq!((from.width(), from.height()), (to.width(), to.height()));
        let device = from.buffer().device();
        let mut this = Self {
            from,
            to,
            weights: device.upload(weights, "the weights")?,
            plan: None,
            handle: null_mut(),
            tensor: null_mut(),
            filter: null_mut(),
            convolution: null_mut(),
        };
        let best = on_stream(device, |cuda| {
            this.describe(cuda.stream)?;
            this.choose()
        })?;
        this.plan = Some((
            best.algorithm,
            device.zeros(best.workspace_bytes, "cuDNN's workspace")?,
        ));
        Ok(this)
    }

    fn describe(&mut self, stream: CUstream) -> Result<()> {
        let (kind, image) = (data_type::<T>(), self.from);
        let pixels = image.pitch() * image.height();
        // SAFETY: the signatures are those of cudnn.h, as are all below.
        unsafe {
            call!(CUDNN, cudnnCreate(&mut self.handle => &mut Object))?;
            call!(CUDNN, cudnnSetStream(self.handle => Object, stream => CUstream))?;
            call!(CUDNN, cudnnCreateTensorDescriptor(&mut self.tensor => &mut Object))?;
            call!(CUDNN, cudnnSetTensor4dDescriptorEx(
                self.tensor => Object, kind => i32,
                1 => u32, 1 => u32, image.height() => u32, image.width() => u32,
                pixels => u32, pixels => u32, image.pitch() => u32, 1 => u32,
            ))?;
            call!(CUDNN, cudnnCreateFilterDescriptor(&mut self.filter => &mut Object))?;
            call!(CUDNN, cudnnSetFilter4dDescriptor(
                self.filter => Object, kind => i32, CHANNELS_FIRST => i32,
                1 => u32, 1 => u32, 3 => u32, 3 => u32,
            ))?;
            call!(CUDNN, cudnnCreateConvolutionDescriptor(&mut self.convolution => &mut Object))?;
            // Padding, stride and dilation are all 1.
            call!(CUDNN, cudnnSetConvolution2dDescriptor(
                self.convolution => Object,
                1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32,
                CROSS_CORRELATION => i32, data_type::<f32>() => i32,
            ))?;
            call!(CUDNN, cudnnSetConvolutionMathType(
                self.convolution => Object, FULL_PRECISION => i32,
            ))
        }
    }

    /// Has cuDNN time its algorithms, since its guess can be eight times slower than its best.
    fn choose(&self) -> Result<Candidate> {
        let (mut candidates, mut count) = ([Candidate::zeroed(); ALGORITHMS], 0);
        // SAFETY: there is room for as many candidates as are asked for.
        unsafe {
            call!(CUDNN, cudnnFindConvolutionForwardAlgorithm(
                self.handle => Object, self.tensor => Object, self.filter => Object,
                self.convolution => Object, self.tensor => Object,
                ALGORITHMS as u32 => u32, &mut count => &mut u32,
                candidates.as_mut_ptr() => *mut Candidate,
            ))?;
        }
        let mut best_first = candidates.into_iter().take(count as usize);
        best_first
            .find(|candidate| candidate.status == 0)
            .context("cuDNN has no algorithm for this image")
    }

    /// Queues the convolution.
    pub fn run(&self) -> Result<()> {
        let device = self.weights.device();
        let (algorithm, workspace) = self.plan.as_ref().expect("`plan` chose one");
        let [from, to, weights] = [self.from.buffer(), self.to.buffer(), &self.weights]
            .map(|buffer| address(device, buffer));
        // SAFETY: the descriptors describe these buffers.
        on_stream(device, |_| unsafe {
            call!(CUDNN, cudnnConvolutionForward(
                self.handle => Object, &1.0 => &f32, self.tensor => Object, from => u64,
                self.filter => Object, weights => u64, self.convolution => Object,
                *algorithm => i32, address(device, workspace) => u64, workspace.len() => usize,
                &0.0 => &f32, self.tensor => Object, to => u64,
            ))
        })
    }
}

impl<T: Pod> Drop for Convolution<'_, T> {
    fn drop(&mut self) {
        if self.handle.is_null() {
            return;
        }
        // SAFETY: this owns the objects; a descriptor that was never made is null, which is allowed.
        let _ = on_stream(self.weights.device(), |_| unsafe {
            call!(CUDNN, cudnnDestroyConvolutionDescriptor(self.convolution => Object))?;
            call!(CUDNN, cudnnDestroyFilterDescriptor(self.filter => Object))?;
            call!(CUDNN, cudnnDestroyTensorDescriptor(self.tensor => Object))?;
            call!(CUDNN, cudnnDestroy(self.handle => Object))
        });
    }
}
