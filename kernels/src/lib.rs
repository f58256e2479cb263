//! The kernels: their declarations, their PTX, their host build and their source.
#![allow(unsafe_code)]

pub mod abi;
mod host;

pub use host::{HostEntry, HostWork, host_entry};

use abi::Module;

/// A file's text, by the name that includes it.
pub type SourceFile = (&'static str, &'static str);

const PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
const SOURCES: &[(&str, &[SourceFile])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The PTX of the module with this name, ended by a NUL for the driver.
pub fn ptx(module: &str) -> Option<&'static str> {
    let found = PTX.iter().find(|(name, _)| *name == module);
    found.map(|(_, text)| *text)
}

/// Every file that a GPU's compiler needs for a module, its generated headers included.
pub fn sources(module: &Module) -> &'static [SourceFile] {
    let found = SOURCES.iter().find(|(name, _)| *name == module.name);
    found.expect("the build script embeds every module").1
}
