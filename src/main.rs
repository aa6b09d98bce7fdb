//! A terminal debugger for LLVM passes.

mod caption;
mod ir;
mod plain;
mod subsequence;
mod trace;

fn main() {}
