//! Exports the symbols by which a Windows laptop gives the program its discrete GPU.

use std::env;

/// `src/main.rs` defines them.
const SYMBOLS: [&str; 2] = [
    "NvOptimusEnablement",
    "AmdPowerXpressRequestHighPerformance",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("windows") {
        return;
    }
    if env::var("CARGO_CFG_TARGET_ENV").as_deref() == Ok("msvc") {
        for symbol in SYMBOLS {
            println!("cargo::rustc-link-arg-bins=/EXPORT:{symbol},DATA");
        }
    } else {
        // GNU ld takes a program's exports from a module-definition file.
        let file = std::path::Path::new(&env::var_os("OUT_DIR").expect("cargo sets it"))
            .join("exports.def");
        let rows = SYMBOLS.map(|symbol| format!("{symbol} DATA\n")).concat();
        std::fs::write(&file, format!("EXPORTS\n{rows}")).expect("OUT_DIR can be written");
        println!("cargo::rustc-link-arg-bins={}", file.display());
    }
}
