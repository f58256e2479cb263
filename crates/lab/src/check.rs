//! Random inputs that the host can recompute, and checking an output against a reference.

use anyhow::Result;
use bytemuck::Pod;
use half::f16;
use rayon::prelude::*;
use swarmfloor_base::random::Random;
use swarmfloor_compute::Buffer;
use swarmfloor_kernels::abi::lab_common::{
    FindNanHalf, FindNanSingle, Noise, NoiseHalf, NoiseSingle, Plane,
};

/// A larger output is compared at its corners and at this many points, a quarter of them on its
/// edges. All of it is searched for NaN, which also finds any item that was never written.
const MAX_COMPARED_WHOLE: u32 = 1 << 17;
const SAMPLED_POINTS: u32 = 1024;

/// NaN as one single and as two halves.
const POISON: u32 = u32::MAX;

/// `f32`, or a half held as `u16`.
pub(crate) trait Item: Pod + Send + Sync {
    /// Room for a few roundings, relative to the value.
    const TOLERANCE: f64;

    fn narrow(value: f32) -> Self;
    fn widen(self) -> f64;
    fn fill(items: &Buffer<Self>, plane: Plane, noise: Noise) -> Result<()>;
    fn find_nan(items: &Buffer<Self>, plane: Plane, found: &Buffer<u32>) -> Result<()>;
}

macro_rules! item_kernels {
    ($noise:ident, $find_nan:ident) => {
        fn fill(buffer: &Buffer<Self>, plane: Plane, noise: Noise) -> Result<()> {
            let items = buffer.output();
            // SAFETY: the plane describes this buffer.
            unsafe {
                buffer.device().launch(
                    buffer.len().try_into()?,
                    $noise {
                        items,
                        plane,
                        noise,
                    },
                )
            }
        }

        fn find_nan(buffer: &Buffer<Self>, plane: Plane, found: &Buffer<u32>) -> Result<()> {
            let (items, found) = (buffer.input(), found.output());
            // SAFETY: the plane describes this buffer.
            unsafe {
                buffer.device().launch(
                    buffer.len().try_into()?,
                    $find_nan {
                        items,
                        plane,
                        found,
                    },
                )
            }
        }
    };
}

impl Item for f32 {
    const TOLERANCE: f64 = 1e-5;

    fn narrow(value: f32) -> Self {
        value
    }

    fn widen(self) -> f64 {
        self.into()
    }

    item_kernels!(NoiseSingle, FindNanSingle);
}

impl Item for u16 {
    const TOLERANCE: f64 = 1.5e-3;

    fn narrow(value: f32) -> Self {
        f16::from_f32(value).to_bits()
    }

    fn widen(self) -> f64 {
        f16::from_bits(self).into()
    }

    item_kernels!(NoiseHalf, FindNanHalf);
}

/// Item number `index` of what `Item::fill` writes, not counting what lies between rows.
pub(crate) fn noise_at<T: Item>(noise: Noise, index: u32) -> f64 {
    T::narrow(noise.low + Random::at(noise.seed, index.into()).unit()).widen()
}

/// The layout of a vector.
pub(crate) fn one_row(count: u32) -> Plane {
    Plane {
        width: count,
        height: 1,
        pitch: count,
    }
}

pub(crate) fn poison<T: Item>(output: &Buffer<T>) -> Result<()> {
    output.fill(POISON)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// With the largest difference from the reference.
    Right {
        error: f64,
    },
    Wrong(String),
}

/// What an output should hold, worked out on the host in double precision.
#[derive(Clone)]
pub(crate) struct Reference {
    plane: Plane,
    points: Vec<([u32; 2], f64)>,
    /// A value may be off by `absolute` plus `relative` times itself.
    absolute: f64,
    relative: f64,
}

impl Reference {
    pub(crate) fn new<T: Item>(
        plane: Plane,
        absolute: f64,
        value: impl Fn(u32, u32) -> f64 + Sync,
    ) -> Self {
        let points = points(plane)
            .into_par_iter()
            .map(|[x, y]| ([x, y], value(x, y)))
            .collect();
        Self {
            plane,
            points,
            absolute,
            relative: T::TOLERANCE,
        }
    }

    /// The same values, for a result that has passed through `T`.
    pub(crate) fn rounded_to<T: Item>(&self) -> Self {
        Self {
            relative: T::TOLERANCE,
            ..self.clone()
        }
    }

    /// Without the outermost pixels, for a peer that treats the edges in another way.
    pub(crate) fn interior(mut self) -> Self {
        let Plane { width, height, .. } = self.plane;
        self.points
            .retain(|&([x, y], _)| x > 0 && y > 0 && x + 1 < width && y + 1 < height);
        self
    }

    /// Fills `output` with NaN, has `run` write it, and compares.
    pub(crate) fn verify<T: Item>(
        &self,
        output: &Buffer<T>,
        run: impl FnOnce() -> Result<()>,
    ) -> Result<Verdict> {
        poison(output)?;
        run()?;
        self.compare(output)
    }

    pub(crate) fn compare<T: Item>(&self, output: &Buffer<T>) -> Result<Verdict> {
        let found = output.device().zeros(1, "a flag")?;
        T::find_nan(output, self.plane, &found)?;
        if found.to_vec()? != [0] {
            return Ok(Verdict::Wrong(
                "the result has a NaN or an unwritten item".to_owned(),
            ));
        }
        if is_small(self.plane) {
            let items = output.to_vec()?;
            return self.compare_with(|at| Ok(items[at].widen()));
        }
        self.compare_with(|at| {
            let mut item = [T::zeroed()];
            output.read(at, &mut item)?;
            Ok(item[0].widen())
        })
    }

    /// `item` takes an index that counts the pitch.
    pub(crate) fn compare_with(&self, item: impl Fn(usize) -> Result<f64>) -> Result<Verdict> {
        let mut error = 0.0f64;
        for &([x, y], wanted) in &self.points {
            let got = item(y as usize * self.plane.pitch as usize + x as usize)?;
            let difference = (got - wanted).abs();
            if difference.is_nan() || difference > self.absolute + self.relative * wanted.abs() {
                return Ok(Verdict::Wrong(format!(
                    "item {x} of row {y} is {got}, not {wanted}"
                )));
            }
            error = error.max(difference);
        }
        Ok(Verdict::Right { error })
    }
}

fn is_small(plane: Plane) -> bool {
    plane.width * plane.height <= MAX_COMPARED_WHOLE
}

fn points(plane @ Plane { width, height, .. }: Plane) -> Vec<[u32; 2]> {
    if is_small(plane) {
        return (0..width * height)
            .map(|at| [at % width, at / width])
            .collect();
    }
    let (right, bottom, mut random) = (width - 1, height - 1, Random::new(0));
    let sampled = (0..SAMPLED_POINTS).map(|point| {
        let (x, y) = (random.below(width), random.below(height));
        match point % 16 {
            0 => [0, y],
            1 => [right, y],
            2 => [x, 0],
            3 => [x, bottom],
            _ => [x, y],
        }
    });
    sampled
        .chain([[0, 0], [right, 0], [0, bottom], [right, bottom]])
        .collect()
}
