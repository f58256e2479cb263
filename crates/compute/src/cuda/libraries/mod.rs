//! NVIDIA's libraries, loaded at run time where they are installed, as peers for the lab.

/// Calls a library's function, given each argument's C type, and checks its status.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),* $(,)?)) => {
        $library
            .function::<unsafe extern "system" fn($($type),*) -> i32>(stringify!($name))
            .and_then(|function| {
                let status = function($($argument),*);
                anyhow::ensure!(status == 0, "{} failed with status {status}", stringify!($name));
                Ok(())
            })
    };
}

mod blas;
mod dnn;
mod npp;

use std::any::Any;
use std::ffi::c_void;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use bytemuck::Pod;

pub use blas::Blas;
pub use dnn::Convolution;
pub use npp::Npp;

use super::Cuda;
use crate::{Buffer, Device};

/// One of a library's objects.
type Object = *mut c_void;

/// A library stays loaded once it is, since unloading one that has used the GPU can crash.
struct Library {
    title: &'static str,
    /// Its names on Linux and on Windows, newest first.
    files: [&'static [&'static str]; 2],
    loaded: OnceLock<Option<libloading::Library>>,
}

impl Library {
    const fn new(title: &'static str, files: [&'static [&'static str]; 2]) -> Self {
        Self {
            title,
            files,
            loaded: OnceLock::new(),
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        let files = self.files[usize::from(cfg!(windows))];
        // SAFETY: NVIDIA's libraries have no preconditions for being loaded.
        let open = |file: &&str| unsafe { libloading::Library::new(*file) }.ok();
        let library = self.loaded.get_or_init(|| files.iter().find_map(open));
        let library = library.as_ref().with_context(|| {
            let path = if cfg!(windows) {
                "PATH"
            } else {
                "LD_LIBRARY_PATH"
            };
            format!(
                "{} is not installed, or {} is not on {path}",
                self.title, files[0]
            )
        })?;
        // SAFETY: passed on from the caller.
        Ok(*unsafe { library.get::<F>(name) }?)
    }
}

/// Runs `work` with the context current and every earlier launch in the stream.
fn on_stream<T>(device: &Device, work: impl FnOnce(&Cuda) -> Result<T>) -> Result<T> {
    let backend = device.backend()?;
    let cuda: &Cuda = (&*backend as &dyn Any)
        .downcast_ref()
        .context("it needs an NVIDIA GPU")?;
    cuda.context.bind()?;
    work(cuda)
}

/// The address of a buffer, which must belong to the stream that the library works on.
fn address<T: Pod>(device: &Device, buffer: &Buffer<T>) -> u64 {
    assert!(device.is_same_stream(buffer.device()));
    buffer.address_of(0, 0)
}

/// `cudaDataType` and `cudnnDataType_t` agree on single and half precision.
fn data_type<T>() -> i32 {
    match size_of::<T>() {
        4 => 0,
        2 => 2,
        _ => unreachable!("only single and half precision are compared"),
    }
}
