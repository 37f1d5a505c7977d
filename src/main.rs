fn main() -> std::process::ExitCode {
    kernlit::command_line()
}
