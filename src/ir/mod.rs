//! A module at one moment, as plain data, and the reader of LLVM's syntax.
