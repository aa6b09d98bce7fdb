//! A terminal debugger for LLVM passes.

mod caption;
mod cli;
mod config;
mod explain;
mod export;
mod flags;
mod ir;
mod language;
mod lens;
mod llvm;
mod nearest;
mod output_file;
mod plain;
mod query;
mod record;
mod release;
mod rerun;
mod samples;
mod scalarrepl;
mod snapshot;
mod subsequence;
mod sys;
#[cfg(test)]
mod testing;
mod tour;
mod trace;
mod tui;

fn main() -> std::process::ExitCode {
    record::serve_if_worker();
    cli::main()
}
