//! Compiles every kernel module to `kernels/ptx/` with NVRTC. Run it through `tools/update-ptx`.

// This tool uses only the half of the declarations that describes them.
#[allow(dead_code, unused_imports)]
#[path = "../../../kernels/src/abi/mod.rs"]
mod abi;
mod nvrtc;
#[path = "../../../kernels/build/sources.rs"]
mod sources;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use sources::Sources;

fn main() -> ExitCode {
    match update() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn update() -> Result<(), Box<dyn Error>> {
    let library = env::args().nth(1).ok_or("usage: ptxgen LIBNVRTC [--all]")?;
    let all = env::args().any(|argument| argument == "--all");
    let kernels = Path::new("kernels");
    for module in abi::MODULES {
        let sources = Sources::of(module, kernels);
        let stamp = sources.ptx_stamp(module);
        let path = kernels.join(format!("ptx/{}.ptx", module.name));
        if all || !fs::read_to_string(&path).is_ok_and(|text| text.starts_with(&stamp)) {
            let ptx = nvrtc::compile(&library, module, &sources)?;
            fs::write(&path, format!("{stamp}\n{ptx}"))?;
            println!("wrote {}", path.display());
        }
    }
    Ok(())
}
