//! The tests that run the binary. They are one program, so that they are linked once.

mod alloca;
mod bisect;
mod bpf;
mod breakpoints;
mod builders;
mod builds;
mod captions;
mod check;
mod commands;
mod config;
mod confinement;
mod damaged_traces;
mod debugger;
mod export;
mod faults;
mod fixes;
mod folders;
mod foreign_input;
mod gallery;
mod gep;
mod gep_passes;
mod growth;
mod history;
mod layering;
mod manual;
mod needs;
mod oracles;
mod overview;
mod packaging;
mod panels;
mod present;
mod releases;
mod reruns;
mod run;
mod run_lines;
mod scalarrepl;
mod slides;
mod source_names;
mod sources;
mod tbaa;
mod themes;
mod toolchains;
mod tours;
mod transcripts;
mod verifier;
mod what_if;
mod wrong_results;
mod support {
    pub mod browser;
    mod commands;
    pub mod folder;
    pub mod resemblance;
    pub mod terminal;

    pub use commands::*;
}
