//! A module at one moment, as plain data, and the reader of LLVM's syntax.

pub mod lexer;
pub mod name;
