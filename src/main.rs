//! A terminal debugger for LLVM passes.

mod ir;

fn main() {}
