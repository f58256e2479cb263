//! Keeps the bodies' keys in Morton order, by the sample sort of `kernels/nbody/tree/sort.cuh`.

use std::iter;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::nbody_tree::{
    BucketPlace, MortonKey, SORT_BUCKET, TreeKeys, TreeSortCount, TreeSortRank, TreeSortSample,
    TreeSortScatter,
};

use super::WHAT;
use crate::prefix_sum::PrefixSum;

/// So few keys are ranked as one bucket.
const ONE_BUCKET: u32 = 256;

pub(super) struct MortonSort {
    /// All the keys, then a sample of them, a sample of that, and so on.
    levels: Vec<Level>,
    places: Buffer<BucketPlace>,
    scattered: Buffer<MortonKey>,
    buckets: Buffer<u32>,
    scans: Buffer<u32>,
}

struct Level {
    count: u32,
    keys: Buffer<MortonKey>,
    buckets: PrefixSum,
}

impl MortonSort {
    pub(super) fn new(device: &Device, bodies: u32) -> Result<Self> {
        let smaller = |&count: &u32| (count > ONE_BUCKET).then_some(count / SORT_BUCKET);
        let level = |count: u32| {
            let ids = (0..count.into()).map(|low| MortonKey { low, high: 0 });
            Ok(Level {
                count,
                keys: device.upload(&ids.collect::<Vec<_>>(), WHAT)?,
                buckets: PrefixSum::new(device, count / SORT_BUCKET + 1, WHAT)?,
            })
        };
        let levels = iter::successors(Some(bodies), smaller).map(level);
        Ok(Self {
            levels: levels.collect::<Result<_>>()?,
            places: device.zeros(bodies as usize, WHAT)?,
            scattered: device.zeros(bodies as usize, WHAT)?,
            buckets: device.zeros(bodies as usize, WHAT)?,
            scans: device.zeros(1, WHAT)?,
        })
    }

    pub(super) fn keys(&self) -> &Buffer<MortonKey> {
        &self.levels[0].keys
    }

    /// The order depends on the bodies alone. Only the time depends on the order before.
    pub(super) fn sort(&self, bodies: &Buffer<Float4>) -> Result<()> {
        let count = self.levels[0].count;
        assert!(bodies.len() >= count as usize);
        let renew = TreeKeys {
            bodies: bodies.input(),
            keys: self.keys().output(),
            count,
        };
        // SAFETY: the keys hold each id below `count` once.
        unsafe { bodies.device().launch(count, renew) }?;
        self.sort_level(0)
    }

    fn sort_level(&self, number: usize) -> Result<()> {
        let (level, sample) = (&self.levels[number], self.levels.get(number + 1));
        let (device, count, keys) = (level.keys.device(), level.count, level.keys.input());
        let samples = sample.map_or(0, |sample| sample.count);
        if let Some(sample) = sample {
            let draw = TreeSortSample {
                keys,
                sample: sample.keys.output(),
                samples,
            };
            // SAFETY: there are `SORT_BUCKET` keys for each of the sample.
            unsafe { device.launch(samples, draw) }?;
            self.sort_level(number + 1)?;
        }
        let starts = level.buckets.starts.input();
        let tally = TreeSortCount {
            keys,
            sample: sample.unwrap_or(level).keys.input(),
            counts: level.buckets.counts.output(),
            places: self.places.output(),
            count,
            samples,
        };
        let scatter = TreeSortScatter {
            keys,
            places: self.places.input(),
            starts,
            scattered: self.scattered.output(),
            buckets: self.buckets.output(),
            count,
        };
        let rank = TreeSortRank {
            scattered: self.scattered.input(),
            buckets: self.buckets.input(),
            starts,
            keys: level.keys.output(),
            scans: self.scans.output(),
            count,
        };
        // SAFETY: there is one more bucket than the sample has keys, the buckets' sizes add up to
        // `count`, and the shared buffers hold the largest level.
        unsafe {
            device.launch(count, tally)?;
            level.buckets.scan(samples + 1, &self.scans)?;
            device.launch(count, scatter)?;
            device.launch(count, rank)
        }
    }
}
