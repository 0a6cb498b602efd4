fn main() -> std::process::ExitCode {
    argos::cli::main()
}
