//! What irstep needs of the operating system.

mod confine;

pub use confine::confine;
