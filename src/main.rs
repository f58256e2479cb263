fn main() -> std::process::ExitCode {
    swarmfloor::main()
}
