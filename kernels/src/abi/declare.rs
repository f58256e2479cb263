//! `kernel_module!`, and the descriptions that it produces.

use super::{CType, Work};

/// One translation unit under `kernels/`, with its header `abi/NAME.h` and `ptx/NAME.ptx`.
#[derive(Debug)]
pub struct Module {
    /// Of its header and its PTX.
    pub name: &'static str,
    /// Its `.cu` file, from the `kernels` folder.
    pub source: &'static str,
    /// The oldest NVIDIA architecture that runs it: 61 is compute capability 6.1.
    pub architecture: u32,
    /// The modules whose constants and records this one's declarations use.
    pub uses: &'static [&'static str],
    /// Its constants, records and argument structs in C++.
    pub declarations: fn() -> Vec<String>,
    /// In the order of their declaration.
    pub kernels: &'static [&'static Kernel],
}

/// A kernel, as a launch names it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// Its symbol.
    pub name: &'static str,
    /// The name of its module.
    pub module: &'static str,
    /// Threads per block.
    pub block: u32,
    /// Its threads meet at barriers or exchange values, so a plain loop cannot run it.
    pub cooperative: bool,
    /// The name of the struct that it takes.
    pub arguments_type: &'static str,
    /// That struct's bytes.
    pub arguments_size: usize,
}

/// The one struct that a kernel takes. Launching it launches that kernel.
pub trait Arguments: CType {
    /// The kernel that takes it.
    const KERNEL: &'static Kernel;

    /// What a launch has to do. None for a kernel that only a ladder launches, whose rung counts it.
    fn work(&self, _threads: f64) -> Option<Work> {
        None
    }
}

macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident $(<$life:lifetime>)? { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }
    ) => {
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        #[allow(missing_docs, reason = "a kernel's source is what explains its arguments")]
        $(#[$meta])*
        pub struct $name $(<$life>)? {
            $($(#[$field_meta])* pub $field: $type),*
        }

        impl $(<$life>)? $name $(<$life>)? {
            fn definition() -> String {
                let fields = [$(<$type as $crate::abi::CType>::declare(stringify!($field))),*];
                format!(
                    "struct alignas({}) {name} {{\n  {};\n}};\nstatic_assert(sizeof({name}) == {});",
                    align_of::<Self>(),
                    fields.join(";\n  "),
                    size_of::<Self>(),
                    name = stringify!($name),
                )
            }
        }

        impl $(<$life>)? $crate::abi::CType for $name $(<$life>)? {
            fn declare(name: &str) -> String {
                format!("{} {name}", stringify!($name))
            }

            fn write(&self, bytes: &mut [u8]) {
                $($crate::abi::CType::write(&self.$field, &mut bytes[std::mem::offset_of!(Self, $field)..]);)*
            }
        }
    };
}

macro_rules! is_cooperative {
    (independent) => {
        false
    };
    (cooperative) => {
        true
    };
}

/// Declares a module's constants, shared records and kernels; `grid.rs` is an example. A kernel's
/// `does` clause counts its work, from its arguments and if need be the launch's threads.
macro_rules! kernel_module {
    (
        module $module:ident($source:literal, architecture $architecture:literal $(, uses $used:ident)*);
        $(constants { $($(#[$constant_meta:meta])* $constant:ident: $constant_type:ty = $value:expr;)* })?
        $(records { $($(#[$record_meta:meta])* $record:ident $(<$record_life:lifetime>)? { $($record_fields:tt)* })* })?
        kernels {$(
            $(#[$meta:meta])*
            $kernel:ident(block $block:expr, $threads:ident) $arguments:ident<$life:lifetime> { $($fields:tt)* }
            $(=> does |$given:pat_param $(, $launched:ident)?| $work:expr;)?
        )*}
    ) => {
        $($(#[allow(missing_docs, reason = "a group shares a comment")] $(#[$constant_meta])* pub const $constant: $constant_type = $value;)*)?
        $($(record!($(#[$record_meta])* $record $(<$record_life>)? { $($record_fields)* });)*)?
        $(
            record!($(#[$meta])* $arguments<$life> { $($fields)* });

            impl $crate::abi::Arguments for $arguments<'_> {
                const KERNEL: &'static $crate::abi::Kernel = &$crate::abi::Kernel {
                    name: stringify!($kernel),
                    module: stringify!($module),
                    block: $block,
                    cooperative: is_cooperative!($threads),
                    arguments_type: stringify!($arguments),
                    arguments_size: size_of::<Self>(),
                };

                $(fn work(&self, _threads: f64) -> Option<$crate::abi::Work> {
                    let $given = self;
                    $(let $launched = _threads;)?
                    Some($work)
                })?
            }
        )*

        /// This module, as a device loads it.
        pub const MODULE: $crate::abi::Module = $crate::abi::Module {
            name: stringify!($module),
            source: $source,
            architecture: $architecture,
            uses: &[$(stringify!($used)),*],
            declarations: || vec![
                $($(format!(
                    "constexpr {} = {:?};",
                    <$constant_type as $crate::abi::CType>::declare(stringify!($constant)),
                    $constant,
                ),)*)?
                $($($record::definition(),)*)?
                $($arguments::definition(),)*
            ],
            kernels: &[$(<$arguments as $crate::abi::Arguments>::KERNEL),*],
        };
    };
}
