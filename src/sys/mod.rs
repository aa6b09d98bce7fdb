//! What irstep needs of the operating system. No other folder differs between systems.
#![allow(unsafe_code)]

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod elsewhere;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux;
mod ring;
mod symbols;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub use elsewhere::*;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub use linux::*;
pub use ring::Ring;
pub use symbols::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[derive(Clone, Copy)]
pub enum Signal {
    Suspend,
    /// With its number.
    End(i32),
}
