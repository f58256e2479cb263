//! Launches that have been queued and not yet submitted.

use std::hash::{Hash, Hasher};

use swarmfloor_kernels::abi::{Arguments, Kernel};
use xxhash_rust::xxh3::Xxh3Default;

/// How many blocks a launch has, and the shared memory that each asks for at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Across and down.
    pub blocks: [u32; 2],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

impl Shape {
    /// With no dynamic shared memory.
    pub fn blocks(across: u32, down: u32) -> Self {
        Self {
            blocks: [across, down],
            shared_bytes: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub kernel: &'static Kernel,
    pub shape: Shape,
    pub arguments: &'a [u8],
}

#[derive(Default)]
pub(crate) struct Batch {
    launches: Vec<(&'static Kernel, Shape)>,
    arguments: Vec<u8>,
}

impl Batch {
    pub(crate) fn push<A: Arguments>(&mut self, shape: Shape, arguments: &A) {
        self.launches.push((A::KERNEL, shape));
        let start = self.arguments.len();
        self.arguments.resize(start + A::KERNEL.arguments_size, 0);
        arguments.write(&mut self.arguments[start..]);
    }

    pub(crate) fn len(&self) -> usize {
        self.launches.len()
    }

    pub(crate) fn clear(&mut self) {
        self.launches.clear();
        self.arguments.clear();
    }

    pub(crate) fn launches(&self) -> impl Iterator<Item = Launch<'_>> {
        let mut rest = self.arguments.as_slice();
        self.launches.iter().map(move |&(kernel, shape)| {
            let arguments;
            (arguments, rest) = rest.split_at(kernel.arguments_size);
            Launch {
                kernel,
                shape,
                arguments,
            }
        })
    }

    /// Equal for batches that do the same thing.
    pub(crate) fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        for (kernel, shape) in &self.launches {
            (kernel.name, shape).hash(&mut hasher);
        }
        hasher.write(&self.arguments);
        hasher.digest128()
    }
}
