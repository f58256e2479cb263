//! Seeded random numbers whose sequence is part of the product: saved runs depend on it.

/// SplitMix64, the same sequence as `random_bits` in `kernels/common/random.cuh`.
#[derive(Clone, Debug)]
pub struct Random(u64);

const INCREMENT: u64 = 0x9E37_79B9_7F4A_7C15;

impl Random {
    /// Equal seeds give equal sequences.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The generator after `counter` outputs, so that threads can share one sequence.
    pub fn at(seed: u64, counter: u64) -> Self {
        Self(seed.wrapping_add(counter.wrapping_mul(INCREMENT)))
    }

    /// The next 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(INCREMENT);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    /// From 0 up to but not including 1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// From -1 up to but not including 1.
    pub fn signed(&mut self) -> f32 {
        2.0 * self.unit() - 1.0
    }

    /// From 0 up to but not including `bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(bound)) >> 32) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_published_splitmix64_sequence() {
        let mut random = Random::new(0);
        assert_eq!(random.bits(), 0xE220_A839_7B1D_CDAF);
        assert_eq!(random.bits(), 0x6E78_9E6A_A1B9_65F4);
        assert_eq!(Random::at(0, 2).bits(), random.bits());
    }
}
