fn main() -> std::process::ExitCode {
    irstep::main()
}
