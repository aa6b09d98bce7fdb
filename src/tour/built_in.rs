//! The tours in the binary. Each has its trace, which `samples/regenerate` records.

use anyhow::Result;

use super::{Subject, Tour, file};
use crate::files::TextFile;
use crate::trace::{self, Trace};

pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
    trace: &'static [u8],
}

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(BuiltIn {
            name: $name,
            text: include_str!(concat!("../../samples/tours/", $name, ".toml")),
            trace: include_bytes!(concat!("../../samples/tours/", $name, ".irtrace")),
        }),*]
    };
}

pub static BUILT_IN: [BuiltIn; 7] =
    built_in!("instcombine", "sroa", "tbaa", "bpf-core", "kernel", "verifier", "miscompile");

impl BuiltIn {
    pub fn open(&self) -> Result<Tour> {
        let tour = file::parse(&TextFile { path: self.name.into(), text: self.text.to_owned() })?;
        Ok(Tour { subject: Subject::Stored(self.trace), ..tour })
    }

    pub fn trace(&self) -> Result<Trace> {
        trace::file::read(self.trace)
    }
}
