//! The `swarmfloor` program.

/// A hybrid laptop gives OpenGL to the integrated GPU, where interop fails, unless the program
/// exports these. `build.rs` has the linker do so.
#[cfg(windows)]
#[allow(unsafe_code, non_upper_case_globals)]
mod discrete_gpu {
    #[unsafe(no_mangle)]
    #[used]
    static NvOptimusEnablement: u32 = 1;
    #[unsafe(no_mangle)]
    #[used]
    static AmdPowerXpressRequestHighPerformance: u32 = 1;
}

fn main() -> std::process::ExitCode {
    swarmfloor::main()
}
