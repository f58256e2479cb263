//! Gaussian blurs by any rung of the ladder: what the benchmark, the previews and the density
//! overlay all run.

use std::sync::Arc;

use anyhow::{Result, bail};
use swarmfloor_compute::{Buffer, Device, Pitched, Shape, Texture, Work};
use swarmfloor_kernels::abi::lab_blur::*;
use swarmfloor_kernels::abi::lab_common::Plane;
use swarmfloor_kernels::abi::lab_preview::{ImageFromHalf, ImageToHalf};
use swarmfloor_kernels::abi::{Arguments, lab_blur};

use super::check::poison;
use super::ladder::Rung;

/// The widest filter that the kernels take.
pub const MAX_RADIUS: u32 = BLUR_MAX_RADIUS as u32;

/// A Gaussian cut off at `radius`, and scaled to sum to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filter {
    /// In pixels.
    pub radius: u32,
    /// The standard deviation, in pixels.
    pub sigma: f64,
}

impl Filter {
    /// From one end to the other.
    pub(crate) fn weights(self) -> Vec<f64> {
        let radius = self.radius as i32;
        let height = |tap: i32| (-0.5 * (f64::from(tap) / self.sigma).powi(2)).exp();
        let sum: f64 = (-radius..=radius).map(height).sum();
        (-radius..=radius).map(|tap| height(tap) / sum).collect()
    }

    pub(crate) fn single_weights(self) -> Vec<f32> {
        self.weights()
            .into_iter()
            .map(|weight| weight as f32)
            .collect()
    }

    fn for_kernels(self) -> BlurFilter {
        let (radius, weights) = (self.radius as usize, self.weights());
        BlurFilter {
            radius: radius as i32,
            weights: std::array::from_fn(|gap| *weights.get(radius + gap).unwrap_or(&0.0) as f32),
        }
    }
}

/// A rung of the blur's ladder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Every tap from global memory.
    Naive,
    /// Weights in constant memory.
    Constant,
    /// Pixels in shared memory.
    Tiles,
    /// Pixels through the texture units.
    Texture,
    /// Rows, and then columns.
    Separable,
    /// Both passes in one kernel.
    Fused,
    /// The same in half precision.
    Half,
}

pub(crate) const NAIVE: Rung = Rung::variant(
    "naive",
    &[BlurNaive::KERNEL],
    "A thread reads its pixel's whole window, and every weight, from global memory.",
);
pub(crate) const CONSTANT: Rung = Rung::variant(
    "constant_weights",
    &[BlurConstant::KERNEL],
    "The weights are in constant memory, which hands one value to a whole warp without a load.",
);
pub(crate) const TILES: Rung = Rung::variant(
    "shared_tiles",
    &[BlurTiles::KERNEL],
    "A block copies its tile and margin to shared memory once, and deals with the edges only there.",
);
pub(crate) const TEXTURE: Rung = Rung::variant(
    "texture",
    &[BlurTexture::KERNEL],
    "The texture units read the pitched image, and do the addressing and the edges in hardware.",
);
pub(crate) const SEPARABLE: Rung = Rung::variant(
    "separable",
    &[BlurRows::KERNEL, BlurColumns::KERNEL],
    "Rows and then columns: 2n taps in place of n², for a second trip through memory.",
);
pub(crate) const FUSED_3: Rung = Rung::variant(
    "fused",
    &[Blur3Fused::KERNEL],
    "A thread moves 16 bytes at a time and does both passes in registers, on several rows.",
);
pub(crate) const FUSED: Rung = Rung::variant(
    "fused",
    &[GaussianFused::KERNEL],
    "A block streams down a strip, 16 bytes a thread, with the column sums waiting in registers.",
);
const HALF_IDEA: &str =
    "The fused kernel on 16-bit pixels: half the bytes, with sums still in 32 bits.";
pub(crate) const HALF_3: Rung = Rung::variant("fp16", &[Blur3Half::KERNEL], HALF_IDEA).aside();
/// The rung in half precision.
pub const HALF: Rung = Rung::variant("fp16", &[GaussianHalf::KERNEL], HALF_IDEA).aside();

impl Variant {
    /// From the lowest rung up.
    pub const ALL: [Self; 7] = [
        Self::Naive,
        Self::Constant,
        Self::Tiles,
        Self::Texture,
        Self::Separable,
        Self::Fused,
        Self::Half,
    ];

    /// A radius of 1 has kernels of its own.
    pub fn rung(self, filter: Filter) -> &'static Rung {
        match (self, filter.radius) {
            (Self::Naive, _) => &NAIVE,
            (Self::Constant, _) => &CONSTANT,
            (Self::Tiles, _) => &TILES,
            (Self::Texture, _) => &TEXTURE,
            (Self::Separable, _) => &SEPARABLE,
            (Self::Fused, 1) => &FUSED_3,
            (Self::Fused, _) => &FUSED,
            (Self::Half, 1) => &HALF_3,
            (Self::Half, _) => &HALF,
        }
    }

    /// Fails, with the reason, if the device cannot run it.
    pub fn ensure_runs(self, device: &Device, filter: Filter) -> Result<()> {
        let rung = self.rung(filter);
        match rung.unsupported_reason(device) {
            Some(reason) => bail!("the {} blur cannot run here: {reason}", rung.name),
            None => Ok(()),
        }
    }

    /// The fastest in single precision that `device` runs.
    pub fn fastest(device: &Device, filter: Filter) -> Self {
        match Self::Fused.rung(filter).unsupported_reason(device) {
            None => Self::Fused,
            Some(_) => Self::Separable,
        }
    }

    /// The arithmetic is the variant's own, as the lower rungs do more of it.
    pub fn work(self, filter: Filter, pixels: f64) -> Work {
        let filter = filter.for_kernels();
        match self {
            Self::Naive | Self::Constant | Self::Tiles | Self::Texture => filter.square(pixels),
            Self::Separable | Self::Fused => filter.passes(2, pixels, 4),
            Self::Half => filter.passes(2, pixels, 2),
        }
    }
}

/// A variant with the memory that it needs.
enum Method {
    Naive(Buffer<f32>),
    Constant(Buffer<f32>),
    Tiles(Buffer<f32>),
    Texture(Buffer<f32>, Texture),
    Separable(Pitched<f32>),
    Fused,
    Half(Pitched<u16>, Pitched<u16>),
}

/// One image's blur, ready to be run any number of times.
pub struct Blur {
    from: Arc<Pitched<f32>>,
    to: Arc<Pitched<f32>>,
    filter: BlurFilter,
    method: Method,
}

impl Blur {
    /// The variants that use constant memory take over the stream's copy of it, and FP16 rounds the
    /// image as it is now.
    pub fn new(variant: Variant, filter: Filter, from: Arc<Pitched<f32>>) -> Result<Self> {
        assert!((1..=MAX_RADIUS).contains(&filter.radius));
        let device = from.buffer().device();
        variant.ensure_runs(device, filter)?;
        let (width, height) = (from.width(), from.height());
        let weights = filter.single_weights();
        let global = || device.upload(&weights, "the weights");
        let constant = || {
            device.set_constant(
                &lab_blur::MODULE,
                "blur_weights",
                bytemuck::cast_slice(&weights),
            )?;
            global()
        };
        let method = match variant {
            Variant::Naive => Method::Naive(global()?),
            Variant::Constant => Method::Constant(constant()?),
            Variant::Tiles => Method::Tiles(constant()?),
            Variant::Texture => Method::Texture(constant()?, Texture::over(from.clone())?),
            Variant::Separable => {
                Method::Separable(device.pitched(width, height, "the blurred rows")?)
            }
            Variant::Fused => Method::Fused,
            Variant::Half => {
                let to = device.pitched(width, height, "the blurred image")?;
                poison(to.buffer())?;
                Method::Half(to_half(&from)?, to)
            }
        };
        Ok(Self {
            to: Arc::new(device.pitched(width, height, "the blurred image")?),
            from,
            filter: filter.for_kernels(),
            method,
        })
    }

    /// Queues the variant's kernels.
    pub fn run(&self) -> Result<()> {
        let (device, plane, filter) = (self.from.buffer().device(), self.from.plane(), self.filter);
        let blur = self.job(&self.from, &self.to);
        let patches = tiles(plane, BLUR_PATCH_WIDTH, BLUR_PATCH_HEIGHT);
        // SAFETY: every image has the size of `plane`, and `new` checked the radius.
        unsafe {
            match &self.method {
                Method::Naive(weights) => device.launch_blocks(
                    patches,
                    BlurNaive {
                        blur,
                        weights: weights.input(),
                    },
                ),
                Method::Constant(weights) => device.launch_blocks(
                    patches,
                    BlurConstant {
                        blur,
                        weights: weights.input(),
                    },
                ),
                Method::Tiles(weights) => device.launch_blocks(
                    tiles(plane, BLUR_TILE, BLUR_TILE),
                    BlurTiles {
                        blur,
                        weights: weights.input(),
                    },
                ),
                Method::Texture(weights, texture) => {
                    let (weights, texture) = (weights.input(), texture.handle());
                    device.launch_blocks(
                        patches,
                        BlurTexture {
                            blur,
                            weights,
                            texture,
                        },
                    )
                }
                Method::Separable(between) => {
                    device.launch_blocks(
                        patches,
                        BlurRows {
                            blur: self.job(&self.from, between),
                        },
                    )?;
                    device.launch_blocks(
                        patches,
                        BlurColumns {
                            blur: self.job(between, &self.to),
                        },
                    )
                }
                Method::Fused if filter.radius == 1 => device.launch_blocks(
                    tiles(plane, 4 * Blur3Fused::KERNEL.block, BLUR3_ROWS),
                    Blur3Fused { blur },
                ),
                Method::Fused => {
                    let (shape, strip_rows) = strips(device, plane);
                    device.launch_blocks(shape, GaussianFused { blur, strip_rows })
                }
                Method::Half(from, to) => {
                    let blur = BlurHalf {
                        from: from.buffer().input(),
                        to: to.buffer().output(),
                        plane,
                        filter,
                    };
                    if filter.radius == 1 {
                        let shape = tiles(plane, 8 * Blur3Half::KERNEL.block, BLUR3_ROWS);
                        return device.launch_blocks(shape, Blur3Half { blur });
                    }
                    let (shape, strip_rows) = strips(device, plane);
                    device.launch_blocks(shape, GaussianHalf { blur, strip_rows })
                }
            }
        }
    }

    /// What the last `run` made, in single precision.
    pub fn result(&self) -> Result<&Arc<Pitched<f32>>> {
        if let Method::Half(_, halves) = &self.method {
            let (from, to) = (halves.buffer(), self.to.buffer());
            let count = to.len().try_into()?;
            // SAFETY: both images have the same pitch and height.
            unsafe {
                to.device().launch(
                    count,
                    ImageFromHalf {
                        from: from.input(),
                        to: to.output(),
                        count,
                    },
                )
            }?;
        }
        Ok(&self.to)
    }

    fn job<'a>(&self, from: &'a Pitched<f32>, to: &'a Pitched<f32>) -> BlurSingle<'a> {
        BlurSingle {
            from: from.buffer().input(),
            to: to.buffer().output(),
            plane: from.plane(),
            filter: self.filter,
        }
    }
}

pub(crate) fn to_half(image: &Pitched<f32>) -> Result<Pitched<u16>> {
    let (from, device) = (image.buffer(), image.buffer().device());
    let halves = device.pitched(image.width(), image.height(), "the image in half precision")?;
    let count = from.len().try_into()?;
    // SAFETY: both images have the same pitch and height.
    unsafe {
        device.launch(
            count,
            ImageToHalf {
                from: from.input(),
                to: halves.buffer().output(),
                count,
            },
        )
    }?;
    Ok(halves)
}

/// Blocks are numbered in one dimension, as the second has too few for a tall image.
fn tiles(plane: Plane, width: u32, height: u32) -> Shape {
    Shape::blocks(
        plane.width.div_ceil(width) * plane.height.div_ceil(height),
        1,
    )
}

/// A strip reads a margin above and below it, so strips are as tall as still fills the device.
fn strips(device: &Device, plane: Plane) -> (Shape, u32) {
    let width = GAUSSIAN_COLUMNS * GaussianFused::KERNEL.block;
    let down = GAUSSIAN_RESIDENT * device.info().processors / plane.width.div_ceil(width);
    let rows = plane.height.div_ceil(down.max(1)).max(MAX_RADIUS);
    (tiles(plane, width, rows), rows)
}
