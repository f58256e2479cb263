//! Launches that have been queued and not yet submitted.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use crate::abi::{Arguments, Kernel};

/// How many blocks a launch has, and the shared memory that each asks for at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub blocks: [u32; 2],
    pub shared_bytes: u32,
}

impl Shape {
    pub fn blocks(across: u32, down: u32) -> Self {
        Self {
            blocks: [across, down],
            shared_bytes: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'static Kernel,
    pub shape: Shape,
    pub arguments: &'a [u8],
}

#[derive(Default)]
pub struct Batch {
    launches: Vec<(&'static Kernel, Shape)>,
    arguments: Vec<u8>,
}

impl Batch {
    pub fn push<A: Arguments>(&mut self, shape: Shape, arguments: &A) {
        self.launches.push((A::KERNEL, shape));
        let start = self.arguments.len();
        self.arguments.resize(start + A::KERNEL.arguments_size, 0);
        arguments.write(&mut self.arguments[start..]);
    }

    pub fn len(&self) -> usize {
        self.launches.len()
    }

    pub fn clear(&mut self) {
        self.launches.clear();
        self.arguments.clear();
    }

    pub fn launches(&self) -> impl Iterator<Item = Launch<'_>> {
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
    pub fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        for (kernel, shape) in &self.launches {
            (kernel.name, shape).hash(&mut hasher);
        }
        hasher.write(&self.arguments);
        hasher.digest128()
    }
}
