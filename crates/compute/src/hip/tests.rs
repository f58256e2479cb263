//! What can be checked of HIP without a card. `.ci/hip` installs ROCm and runs these.

use std::cell::Cell;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;
use swarmfloor_kernels::abi::{Module, boids, common, nbody};
use swarmfloor_kernels::sources;

use super::api::{self, Hip, Hiprtc};
use super::compiler::{Target, cached, compile, portable_modules};
use super::runtime::Runtime;

/// What every AMD card gives a block.
const SHARED_BYTES: u64 = 64 << 10;

fn target(name: &str, warp_size: u32) -> Target {
    Target {
        name: name.to_owned(),
        warp_size,
    }
}

fn output(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn assert_has_the_declared_kernels(path: &Path, module: &Module, target: &Target) {
    let listing = output(
        Command::new("llvm-readelf-15")
            .args(["--notes", "--dyn-syms"])
            .arg(path),
    );
    let notes = listing
        .split_once("---\n")
        .unwrap()
        .1
        .split_once("\n...")
        .unwrap()
        .0;
    let notes: Value = serde_saphyr::from_str(notes).unwrap();
    assert!(
        notes["amdhsa.target"]
            .as_str()
            .unwrap()
            .ends_with(&target.name),
        "{}",
        notes["amdhsa.target"]
    );
    let compiled = notes["amdhsa.kernels"].as_array().unwrap();
    assert_eq!(compiled.len(), module.kernels.len(), "{}", module.name);
    for kernel in module.kernels {
        let what = format!("{} for {}", kernel.name, target.name);
        let found = compiled
            .iter()
            .find(|found| found[".name"] == kernel.name)
            .expect(&what);
        let arguments = found[".args"].as_array().unwrap().iter();
        let passed: Vec<_> = arguments
            .filter(|argument| {
                !argument[".value_kind"]
                    .as_str()
                    .unwrap()
                    .starts_with("hidden")
            })
            .map(|argument| argument[".size"].clone())
            .collect();
        assert_eq!(passed, [kernel.arguments_size], "{what}");
        assert_eq!(found[".max_flat_workgroup_size"], kernel.block, "{what}");
        assert_eq!(found[".wavefront_size"], target.warp_size, "{what}");
        assert!(
            !kernel.cooperative || kernel.block % target.warp_size == 0,
            "{what}"
        );
        assert!(
            found[".group_segment_fixed_size"].as_u64().unwrap() <= SHARED_BYTES,
            "{what}"
        );
    }
    // The runtime finds an array in constant memory only if it is exported.
    let lines = sources(module).iter().flat_map(|(_, text)| text.lines());
    for declaration in lines.filter_map(|line| line.strip_prefix("SF_CONSTANT ")) {
        let array = declaration.split([' ', '[']).nth(1).unwrap();
        assert!(
            listing.contains(&format!(" {array}\n")),
            "{array} for {}",
            target.name
        );
    }
}

/// Checks what `build` makes of each module, in a folder of its own.
fn check_modules(targets: &[Target], build: impl Fn(&Module, &Target, &Path) + Sync) {
    let jobs =
        portable_modules().flat_map(|module| targets.iter().map(move |target| (module, target)));
    jobs.collect::<Vec<_>>()
        .into_par_iter()
        .with_max_len(1)
        .for_each(|(module, target)| {
            let folder = tempfile::tempdir().unwrap();
            let code = folder.path().join("module.hsaco");
            build(module, target, &code);
            assert_has_the_declared_kernels(&code, module, target);
        });
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_hipcc_compiles_every_portable_kernel_for_warps_of_32() {
    // The next test has warps of 64.
    check_modules(&[target("gfx1030", 32)], |module, target, code| {
        let folder = code.parent().unwrap();
        for (name, text) in sources(module) {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
        output(
            Command::new("hipcc")
                .current_dir(folder)
                .args(target.options())
                .args([
                    "--genco",
                    "--no-gpu-bundle-output",
                    "-I.",
                    "-x",
                    "hip",
                    module.source,
                    "-o",
                ])
                .arg(code),
        );
    });
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_hiprtc_compiles_every_portable_kernel() {
    let runtime = Runtime::get().unwrap();
    // The later ones are an MI300, which has no texture units, and a Radeon RX 7900.
    let targets = match runtime.version {
        5 => vec![target("gfx90a:sramecc+:xnack-", 64)],
        _ => vec![target("gfx942:sramecc+:xnack-", 64), target("gfx1100", 32)],
    };
    check_modules(&targets, |module, target, code| {
        fs::write(code, compile(&runtime.hiprtc, module, target).unwrap()).unwrap();
    });
    let error = compile(&runtime.hiprtc, &nbody::MODULE, &target("gfx90a", 0)).unwrap_err();
    let error = error.to_string();
    assert!(
        error.contains("nbody kernels for gfx90a") && error.contains("error:"),
        "{error}"
    );
}

/// A Rust type as C++ spells it.
fn in_cpp(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*mut") {
        return format!("{}*", in_cpp(pointee.trim()));
    }
    if let Some(pointee) = rust.strip_prefix("*const") {
        return format!("{} const*", in_cpp(pointee.trim()));
    }
    match rust {
        "c_uint" => "unsigned",
        "c_uchar" => "unsigned char",
        "usize" => "size_t",
        "f32" => "float",
        other => other.trim_start_matches("c_"),
    }
    .to_owned()
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_headers_agree_with_every_declaration() -> std::fmt::Result {
    let mut source = String::from("#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n");
    for (name, value) in api::CONSTANTS {
        writeln!(source, "static_assert({name} == {value});")?;
    }
    for (name, size) in api::ALIASES
        .iter()
        .chain([&("hipError_t", size_of::<api::hipError_t>())])
    {
        writeln!(source, "static_assert(sizeof({name}) == {size});")?;
    }
    for (name, size, fields) in api::STRUCTS {
        writeln!(source, "static_assert(sizeof({name}) == {size});")?;
        for (field, offset, size) in fields.iter().filter(|field| !field.0.starts_with('_')) {
            writeln!(
                source,
                "static_assert(offsetof({name}, {field}) == {offset});"
            )?;
            writeln!(
                source,
                "static_assert(sizeof((({name}*)0)->{field}) == {size});"
            )?;
        }
    }
    for (name, result, arguments) in Hip::SIGNATURES.iter().chain(Hiprtc::SIGNATURES) {
        let arguments: Vec<_> = arguments.iter().map(|argument| in_cpp(argument)).collect();
        writeln!(
            source,
            "{} (*as_{name})({}) = {name};",
            in_cpp(result),
            arguments.join(", ")
        )?;
    }
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    fs::write(&file, source).unwrap();
    output(
        Command::new("c++")
            .args(["-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__"])
            .arg(file.path()),
    );
    Ok(())
}

#[test]
fn the_cache_serves_only_whole_code_from_the_same_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let compilations = Cell::new(0u8);
    let get = |folder: &Path, module, name, version| {
        let compile = || Ok(vec![compilations.replace(compilations.get() + 1); 40]);
        cached(folder, module, &target(name, 64), version, compile).unwrap()
    };
    let cache = folder.path().join("new/hip");
    for _ in 0..2 {
        assert_eq!(get(&cache, &common::MODULE, "gfx90a", 1), [0; 40]);
        assert_eq!(get(&cache, &boids::MODULE, "gfx90a", 1), [1; 40]);
        assert_eq!(get(&cache, &common::MODULE, "gfx942", 1), [2; 40]);
    }
    assert_eq!(get(&cache, &common::MODULE, "gfx90a", 2), [3; 40]);
    assert_eq!(get(&cache, &common::MODULE, "gfx90a:xnack+", 2), [4; 40]);

    let file = cache.join("boids-gfx90a.hsaco");
    fs::write(&file, &fs::read(&file).unwrap()[1..]).unwrap();
    assert_eq!(get(&cache, &boids::MODULE, "gfx90a", 1), [5; 40]);
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 3);
    // Nothing can be written below a file.
    assert_eq!(get(&file, &boids::MODULE, "gfx90a", 1), [6; 40]);
}
