//! `cargo bench`: the same as `cacheline-bench run`, with the same flags.

fn main() -> std::process::ExitCode {
    cacheline_bench::bench_main(std::env::args_os().collect())
}
