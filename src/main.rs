fn main() -> std::process::ExitCode {
    argos::main()
}
