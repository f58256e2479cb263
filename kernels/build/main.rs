//! Writes the kernels' argument headers, compiles the kernels for the host, and embeds their PTX
//! after checking that it is up to date, and their source for HIP to compile.

// This script uses only the half of the declarations that describes them.
#[allow(dead_code, unused_imports, unreachable_pub)]
#[path = "../src/abi/mod.rs"]
mod abi;
mod sources;

use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use abi::{MODULES, Module};
use sources::Sources;

/// Cargo runs this script in the `kernels` folder.
const KERNELS: &str = ".";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={KERNELS}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::create_dir_all(out.join("abi"))?;
    for module in MODULES {
        fs::write(
            out.join(format!("abi/{}.h", module.name)),
            sources::header(module),
        )?;
    }

    let is_x86 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    let instruction_sets = ["baseline", if is_x86 { "avx2" } else { "baseline" }];
    let distinct_sets = &instruction_sets[..1 + usize::from(is_x86)];
    let build = |module: &Module, set: &str| {
        let sources = Sources::of(module, Path::new(KERNELS));
        let ptx = format!("{KERNELS}/ptx/{}.ptx", module.name);
        if !fs::read_to_string(&ptx).is_ok_and(|text| text.starts_with(&sources.ptx_stamp(module)))
        {
            println!(
                "cargo::error=kernels/ptx/{}.ptx is older than its source; run tools/update-ptx",
                module.name
            );
            return Ok(());
        }
        compile_for_host(module, &sources, set, &out)
    };
    thread::scope(|scope| {
        let builds: Vec<_> = MODULES
            .iter()
            .flat_map(|module| distinct_sets.iter().map(move |set| (module, set)))
            .map(|(module, set)| scope.spawn(|| build(module, set)))
            .collect();
        builds
            .into_iter()
            .try_for_each(|build| build.join().expect("a module's build panicked"))
    })?;
    for set in distinct_sets {
        println!(
            "cargo::rustc-link-search=native={}",
            out.join(set).display()
        );
    }
    fs::write(out.join("host_entries.rs"), host_entries(instruction_sets))?;
    fs::write(out.join("sources.rs"), embedded_sources())?;
    fs::write(out.join("ptx.rs"), embedded_ptx())
}

fn compile_for_host(module: &Module, sources: &Sources, set: &str, out: &Path) -> io::Result<()> {
    let library = format!("{}_{set}", module.name);
    // The sets are built at once, and their object files have the same names.
    let folder = out.join(set);
    fs::create_dir_all(&folder)?;
    let mut build = cc::Build::new();
    build
        .out_dir(&folder)
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .debug(false)
        .cargo_metadata(false);
    build
        .include(KERNELS)
        .include(out)
        .file(Path::new(KERNELS).join(module.source));
    build.define("SF_ENTRY_PREFIX", format!("swarmfloor_{set}_").as_str());
    let (everywhere, avx2): (&[&str], _) = if build.get_compiler().is_like_msvc() {
        // Without /TP, cl takes a .cu file for an object and compiles nothing.
        (&["/TP", "/utf-8", "/fp:precise"], "/arch:AVX2")
    } else {
        (
            &[
                "-x",
                "c++",
                "-ffp-contract=off",
                "-fno-math-errno",
                "-fno-trapping-math",
                "-fno-strict-aliasing",
                "-fno-exceptions",
                "-fno-threadsafe-statics",
                "-Wno-unused-parameter",
                "-Wno-missing-field-initializers",
            ],
            "-mavx2",
        )
    };
    build
        .flags(everywhere)
        .flags((set == "avx2").then_some(avx2));

    // Editing one module should not recompile the others.
    let stamp_path = folder.join(format!("{library}.stamp"));
    let stamp = format!(
        "{} {:?}",
        sources.fingerprint(|_| true),
        build.get_compiler().to_command()
    );
    if !fs::read_to_string(&stamp_path).is_ok_and(|old| old == stamp) {
        build.compile(&library);
        fs::write(stamp_path, stamp)?;
    }
    println!("cargo::rustc-link-lib=static={library}");
    Ok(())
}

/// An expression that lists each kernel's name with its entry for each instruction set.
fn host_entries(instruction_sets: [&str; 2]) -> String {
    let kernels = MODULES.iter().flat_map(|module| module.kernels);
    let rows = kernels.map(|kernel| {
        let entries = instruction_sets.map(|set| {
            let symbol = format!("swarmfloor_{set}_{}", kernel.name);
            format!("{{ unsafe extern \"C\" {{ fn {symbol}(work: &HostWork); }} {symbol} }}")
        });
        format!("({:?}, [{}]),\n", kernel.name, entries.join(", "))
    });
    format!("&[\n{}]", rows.collect::<String>())
}

/// An expression that lists each module's name with its PTX, ended by a NUL for the driver.
fn embedded_ptx() -> String {
    let rows = MODULES.iter().map(|Module { name, .. }| {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/ptx/{name}.ptx\")");
        format!("({name:?}, concat!(include_str!({path}), \"\\0\")),\n")
    });
    format!("&[\n{}]", rows.collect::<String>())
}

/// An expression that lists each module's name with the files that a GPU's compiler needs for it.
fn embedded_sources() -> String {
    let rows = MODULES.iter().map(|module| {
        let Sources(files) = Sources::of(module, Path::new(KERNELS));
        let files: Vec<_> = files
            .iter()
            .filter(|(name, _)| !name.starts_with("host/"))
            .collect();
        format!("({:?}, &{files:?}),\n", module.name)
    });
    format!("&[\n{}]", rows.collect::<String>())
}
