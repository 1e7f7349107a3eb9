//! The `cacheline-bench` command.

fn main() -> std::process::ExitCode {
    cacheline_bench::main(std::env::args_os())
}
