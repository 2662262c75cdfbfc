fn main() -> std::process::ExitCode {
    gyralens::cli::main()
}
