//! Finding ROCm's libraries.

use std::env;
use std::ffi::CStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;

use super::api::{self, Hip, Hiprtc, hipError_t};
use crate::status::Checked;

/// The major versions of ROCm whose interface `api` matches, newest first.
const VERSIONS: [u32; 3] = [7, 6, 5];

static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(Runtime::find);

pub(crate) struct Runtime {
    pub hip: Hip,
    pub(crate) hiprtc: Hiprtc,
    /// ROCm's major version.
    pub version: u32,
}

impl Runtime {
    /// Loaded once and kept, since unloading a library that has used the GPU can crash.
    pub(crate) fn get() -> Result<&'static Self> {
        RUNTIME.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn find() -> Result<Self> {
        let (folder, version, library) = folders()
            .into_iter()
            .flat_map(|folder| VERSIONS.map(|version| (folder.clone(), version)))
            .find_map(|(folder, version)| {
                let library = open(&folder, &runtime_file(version, cfg!(windows)))?;
                Some((folder, version, library))
            })
            .context("ROCm 5, 6 or 7 is not installed")?;
        let compiler = compiler_files(version, cfg!(windows))
            .iter()
            .find_map(|file| open(&folder, file));
        Ok(Self {
            hip: Hip::find_in(library)
                .with_context(|| format!("this ROCm {version} is too old"))?,
            // Before ROCm 7 the runtime has a copy, and at first that was the only one.
            hiprtc: Hiprtc::find_in(compiler.unwrap_or(library))
                .with_context(|| format!("ROCm {version} is installed without hiprtc"))?,
            version,
        })
    }
}

/// What the user has named, then wherever the system looks, then where AMD's installer puts it.
fn folders() -> Vec<PathBuf> {
    let inside = if cfg!(windows) { "bin" } else { "lib" };
    let named = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    named
        .filter(|root| !root.is_empty())
        .map(|root| Path::new(&root).join(inside))
        .chain([PathBuf::new()])
        .chain(cfg!(unix).then(|| "/opt/rocm/lib".into()))
        .collect()
}

fn runtime_file(version: u32, windows: bool) -> String {
    match (windows, version) {
        (false, _) => format!("libamdhip64.so.{version}"),
        (true, 5) => "amdhip64.dll".to_owned(),
        (true, _) => format!("amdhip64_{version}.dll"),
    }
}

/// On Windows the name holds the minor version too.
fn compiler_files(version: u32, windows: bool) -> Vec<String> {
    if windows {
        (0..20)
            .rev()
            .map(|minor| format!("hiprtc{version:02}{minor:02}.dll"))
            .collect()
    } else {
        vec![format!("libhiprtc.so.{version}")]
    }
}

pub(crate) fn open(folder: &Path, file: &str) -> Option<&'static Library> {
    // SAFETY: neither ROCm's libraries nor GL's have preconditions for being loaded.
    let library = unsafe { Library::new(folder.join(file)) }.ok()?;
    Some(Box::leak(Box::new(library)))
}

impl Checked for hipError_t {
    fn during(self, doing: impl Display) -> Result<()> {
        ensure!(
            self.0 == api::hipSuccess,
            "HIP failed while {doing}: {} (error {})",
            // SAFETY: every status has a static text, known or not.
            unsafe { CStr::from_ptr((Runtime::get()?.hip.hipGetErrorString)(self)) }
                .to_string_lossy(),
            self.0
        );
        Ok(())
    }
}
