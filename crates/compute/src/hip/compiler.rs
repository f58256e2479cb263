//! Compiling the embedded kernel sources for the user's card, and keeping the result.

use std::ffi::{CString, c_char};
use std::fs;
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use swarmfloor_base::files;
use swarmfloor_kernels::abi::{MODULES, Module, common};
use swarmfloor_kernels::sources;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::api::{HIPRTC_SUCCESS, Hiprtc, hiprtcProgram};

const MAX_CODE_BYTES: u64 = 64 * files::MIB;

/// A kind of card.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// Such as "gfx90a:sramecc+:xnack-".
    pub name: String,
    pub warp_size: u32,
}

impl Target {
    /// Without its features.
    pub(crate) fn processor(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    pub(crate) fn options(&self) -> [String; 4] {
        [
            format!("--offload-arch={}", self.name),
            // ROCm 7 no longer has a constant for it.
            format!("-DSF_WARP_SIZE={}", self.warp_size),
            "-std=c++17".to_owned(),
            "-O3".to_owned(),
        ]
    }
}

/// The modules that ask for no particular generation of NVIDIA's hardware.
pub(crate) fn portable_modules() -> impl Iterator<Item = &'static Module> {
    MODULES
        .iter()
        .copied()
        .filter(|module| module.architecture == common::MODULE.architecture)
}

/// The module's code object.
pub(crate) fn compile(hiprtc: &Hiprtc, module: &Module, target: &Target) -> Result<Vec<u8>> {
    let main = CString::new(format!("#include \"{}\"\n", module.source))?;
    let mut names = Texts::new(sources(module).iter().map(|file| file.0))?;
    let mut texts = Texts::new(sources(module).iter().map(|file| file.1))?;
    let mut options = Texts::new(target.options().iter().map(String::as_str))?;
    let mut program: hiprtcProgram = null_mut();
    // SAFETY: every string outlives the program, and each output has the size that hiprtc asked for.
    unsafe {
        let created = (hiprtc.hiprtcCreateProgram)(
            &mut program,
            main.as_ptr(),
            c"module.hip".as_ptr(),
            names.pointers.len() as i32,
            texts.pointers.as_mut_ptr(),
            names.pointers.as_mut_ptr(),
        );
        ensure!(
            created == HIPRTC_SUCCESS,
            "hiprtc could not start (error {created})"
        );
        let status = (hiprtc.hiprtcCompileProgram)(
            program,
            options.pointers.len() as i32,
            options.pointers.as_mut_ptr(),
        );
        let (measure, read) = if status == HIPRTC_SUCCESS {
            (hiprtc.hiprtcGetCodeSize, hiprtc.hiprtcGetCode)
        } else {
            (hiprtc.hiprtcGetProgramLogSize, hiprtc.hiprtcGetProgramLog)
        };
        let mut size = 0;
        measure(program, &mut size);
        // Some versions end the log with a NUL that they did not count.
        let mut output = vec![0u8; size + 1];
        let fetched = read(program, output.as_mut_ptr().cast());
        output.truncate(size);
        (hiprtc.hiprtcDestroyProgram)(&mut program);
        ensure!(
            status == HIPRTC_SUCCESS && fetched == HIPRTC_SUCCESS,
            "hiprtc could not compile the {} kernels for {} (error {}): {}",
            module.name,
            target.name,
            status.max(fetched),
            String::from_utf8_lossy(&output).trim_end_matches(['\0', '\n'])
        );
        Ok(output)
    }
}

/// C strings, with the array of pointers to them.
struct Texts {
    pointers: Vec<*const c_char>,
    _owners: Vec<CString>,
}

impl Texts {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let owners = texts.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            pointers: owners.iter().map(|text| text.as_ptr()).collect(),
            _owners: owners,
        })
    }
}

/// What `compile` gave before for the same sources, options and runtime, or else what it gives now.
///
/// There is a file for each module and processor. Its checksum covers the inputs too, so a stale
/// file and a damaged one are replaced alike: the runtime would trust whatever it is handed.
pub(crate) fn cached(
    folder: &Path,
    module: &Module,
    target: &Target,
    runtime_version: i32,
    compile: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let inputs = format!(
        "{runtime_version} {:?} {:?}",
        target.options(),
        sources(module)
    );
    let seed = xxh3_128(inputs.as_bytes()) as u64;
    let checksum = |code: &[u8]| xxh3_128_with_seed(code, seed).to_le_bytes();
    let path = folder.join(format!("{}-{}.hsaco", module.name, target.processor()));
    if let Ok(saved) = files::read_bytes(&path, MAX_CODE_BYTES)
        && let Some((code, sum)) = saved.split_last_chunk()
        && *sum == checksum(code)
    {
        return Ok(code.to_vec());
    }
    let code = compile()?;
    // A cache that cannot be written only costs time at the next start.
    let _ = fs::create_dir_all(folder);
    let _ = files::save(&path, |out| {
        Ok(out.write_all(&[&code[..], &checksum(&code)].concat())?)
    });
    Ok(code)
}
