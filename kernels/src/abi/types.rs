//! The types that cross the boundary, and how C++ spells them.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// A type with the same layout in Rust and in the kernels.
pub trait CType {
    /// The C++ declaration of a field of this type.
    fn declare(name: &str) -> String;

    /// Writes the value at the start of `bytes`, leaving padding untouched so that equal
    /// arguments give equal bytes.
    fn write(&self, bytes: &mut [u8]);
}

/// Four floats that a kernel loads at once.
#[allow(missing_docs, reason = "each use gives them a meaning")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Float4 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

macro_rules! plain_types {
    ($($type:ty),*) => {$(
        impl CType for $type {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($type))
            }

            fn write(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
            }
        }
    )*};
}

plain_types!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, Float4);

impl<T: CType, const N: usize> CType for [T; N] {
    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{N}]"))
    }

    fn write(&self, bytes: &mut [u8]) {
        for (item, bytes) in self.iter().zip(bytes.chunks_mut(size_of::<T>())) {
            item.write(bytes);
        }
    }
}

macro_rules! pointer_type {
    ($(#[$doc:meta])* $name:ident, $declarator:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name<'a, T> {
            address: u64,
            buffer: PhantomData<&'a [T]>,
        }

        impl<T> $name<'_, T> {
            /// # Safety
            /// The address must be of device memory that outlives the result.
            pub unsafe fn at(address: u64) -> Self {
                Self { address, buffer: PhantomData }
            }
        }

        impl<T: CType> CType for $name<'_, T> {
            fn declare(name: &str) -> String {
                T::declare(&format!($declarator, name))
            }

            fn write(&self, bytes: &mut [u8]) {
                self.address.write(bytes);
            }
        }
    };
}

pointer_type!(
    /// Device memory that a kernel only reads.
    In,
    "const* {}"
);
pointer_type!(
    /// Device memory that a kernel writes, and may read.
    Out,
    "*{}"
);
