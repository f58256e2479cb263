//! The two blurs: 3×3, which memory limits, and 33 taps, where arithmetic comes close to it.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::libraries::{Convolution, Npp};
use swarmfloor_compute::{Pitched, Work};
use swarmfloor_kernels::abi::lab_common::{Noise, Plane};

use super::arrays;
use crate::blur::{self, Blur, Filter, Variant};
use crate::check::{Item, Reference, noise_at};
use crate::ladder::{Case, Climb, Outcome, Rung, Size};
use crate::stopwatch::Stopwatch;

const NPP_3: Rung = Rung::peer("npp", "NPP", "NPP's 3×3 Gaussian filter.");
const NPP: Rung = Rung::peer("npp", "NPP", "NPP's row filter, then its column filter.");
const CUDNN: Rung = Rung::peer("cudnn", "cuDNN", "cuDNN's convolution, on one channel.");
const CUDNN_HALF: Rung = Rung::peer("cudnn_fp16", "cuDNN", "The same on 16-bit pixels.").aside();
const COPY: Rung = Rung::limit(
    "copy",
    "A plain copy of the image: the least that any blur must do.",
);
const COPY_HALF: Rung = Rung::limit("copy_fp16", "A plain copy of the 16-bit image.").aside();

pub(crate) const BLUR3: Case = Case {
    name: "blur3",
    summary: "A 3×3 Gaussian blur. There is little arithmetic, so the best is as fast as a copy.",
    rungs: &[
        &blur::NAIVE,
        &blur::CONSTANT,
        &blur::TILES,
        &blur::TEXTURE,
        &blur::SEPARABLE,
        &blur::FUSED_3,
        &blur::HALF_3,
        &NPP_3,
        &CUDNN,
        &CUDNN_HALF,
        &COPY,
        &COPY_HALF,
    ],
    gpu_size: [8192, 8192, 1],
    cpu_size: [2048, 2048, 1],
    footprint: arrays::<4>,
    climb: blur3,
};

pub(crate) const GAUSSIAN: Case = Case {
    name: "gaussian",
    summary: "A Gaussian blur with σ = 4 and 33 taps. Doing less arithmetic matters first, then memory.",
    rungs: &[
        &blur::NAIVE,
        &blur::CONSTANT,
        &blur::TILES,
        &blur::TEXTURE,
        &blur::SEPARABLE,
        &blur::FUSED,
        &blur::HALF,
        &NPP,
        &COPY,
        &COPY_HALF,
    ],
    gpu_size: [8192, 8192, 1],
    cpu_size: [384, 384, 1],
    footprint: arrays::<4>,
    climb: gaussian,
};

const PIXELS: Noise = Noise { seed: 1, low: 0.0 };
const TOLERANCE: f64 = 1e-6;

struct Problem {
    filter: Filter,
    image: Arc<Pitched<f32>>,
    reference: Reference,
}

fn blur3(climb: &mut Climb<'_>, size: Size) -> Result<()> {
    let filter = Filter {
        radius: 1,
        sigma: 1.0,
    };
    let problem = Problem::after_the_variants(climb, size, filter)?;
    let (device, image) = (climb.device, &*problem.image);
    climb.rung(&NPP_3, problem.work(Variant::Fused), |watch| {
        let (npp, to) = (Npp::open(device)?, like(image)?);
        let run = || npp.gaussian_3_by_3(image, &to);
        watch.time(problem.reference.verify(to.buffer(), run)?, run)
    })?;
    climb.rung(&CUDNN, problem.work(Variant::Fused), |watch| {
        problem.convolve(watch, image)
    })?;
    climb.rung(&CUDNN_HALF, problem.work(Variant::Half), |watch| {
        problem.convolve(watch, &blur::to_half(image)?)
    })?;
    problem.copies(climb)
}

fn gaussian(climb: &mut Climb<'_>, size: Size) -> Result<()> {
    let filter = Filter {
        radius: 16,
        sigma: 4.0,
    };
    let problem = Problem::after_the_variants(climb, size, filter)?;
    let (device, image) = (climb.device, &*problem.image);
    climb.rung(&NPP, problem.work(Variant::Fused), |watch| {
        let (npp, between, to) = (Npp::open(device)?, like(image)?, like(image)?);
        let weights = device.upload(&problem.filter.single_weights(), "the weights")?;
        let run = || npp.separable(&weights, [image, &between, &to]);
        watch.time(problem.reference.verify(to.buffer(), run)?, run)
    })?;
    problem.copies(climb)
}

impl Problem {
    fn after_the_variants(
        climb: &mut Climb<'_>,
        [width, height, _]: Size,
        filter: Filter,
    ) -> Result<Self> {
        let image = climb.device.pitched(width, height, "the image")?;
        f32::fill(image.buffer(), image.plane(), PIXELS)?;
        let reference = reference(image.plane(), filter);
        let problem = Self {
            filter,
            image: Arc::new(image),
            reference,
        };
        problem.variants(climb).map(|()| problem)
    }

    fn pixels(&self) -> f64 {
        f64::from(self.image.width() * self.image.height())
    }

    fn work(&self, variant: Variant) -> Work {
        variant.work(self.filter, self.pixels())
    }

    fn variants(&self, climb: &mut Climb<'_>) -> Result<()> {
        for variant in Variant::ALL {
            climb.rung(variant.rung(self.filter), self.work(variant), |watch| {
                let blur = Blur::new(variant, self.filter, self.image.clone())?;
                let reference = match variant {
                    Variant::Half => &self.reference.rounded_to::<u16>(),
                    _ => &self.reference,
                };
                let verdict = reference.verify(blur.result()?.buffer(), || {
                    blur.run()?;
                    blur.result().map(drop)
                })?;
                watch.time(verdict, || blur.run())
            })?;
        }
        Ok(())
    }

    fn convolve<T: Item>(&self, watch: Stopwatch<'_>, image: &Pitched<T>) -> Result<Outcome> {
        let (weights, to) = (self.filter.single_weights(), like(image)?);
        let square = std::array::from_fn(|tap| T::narrow(weights[tap / 3] * weights[tap % 3]));
        let convolution = Convolution::plan(&square, image, &to)?;
        let (reference, run) = (self.reference.rounded_to::<T>().interior(), || {
            convolution.run()
        });
        watch.time(reference.verify(to.buffer(), run)?, run)
    }

    fn copies(&self, climb: &mut Climb<'_>) -> Result<()> {
        climb.rung(&COPY, Work::each(self.pixels(), 8.0, 0.0), |watch| {
            copy(watch, &self.image)
        })?;
        climb.rung(&COPY_HALF, Work::each(self.pixels(), 4.0, 0.0), |watch| {
            copy(watch, &blur::to_half(&self.image)?)
        })
    }
}

fn like<T: Item>(image: &Pitched<T>) -> Result<Pitched<T>> {
    image
        .buffer()
        .device()
        .pitched(image.width(), image.height(), "the result")
}

fn copy<T: Item>(watch: Stopwatch<'_>, image: &Pitched<T>) -> Result<Outcome> {
    let (to, width) = (like(image)?, image.width());
    let reference = Reference::new::<T>(image.plane(), 0.0, |x, y| {
        noise_at::<T>(PIXELS, y * width + x)
    });
    let run = || to.buffer().copy_from(image.buffer());
    watch.time(reference.verify(to.buffer(), run)?, run)
}

fn reference(plane: Plane, filter: Filter) -> Reference {
    let weights = filter.weights();
    let taps = |centre: u32, size: u32| {
        let place = move |tap: u32| (centre + tap).saturating_sub(filter.radius).min(size - 1);
        (0..).map(place).zip(&weights)
    };
    Reference::new::<f32>(plane, TOLERANCE, |x, y| {
        let row = |y: u32| -> f64 {
            taps(x, plane.width)
                .map(|(x, weight)| weight * noise_at::<f32>(PIXELS, y * plane.width + x))
                .sum()
        };
        taps(y, plane.height)
            .map(|(y, weight)| weight * row(y))
            .sum()
    })
}
