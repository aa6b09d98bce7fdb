//! What irstep and a compiler say to each other about one pipeline or back end.
//!
//! The compiler offers the pipeline and waits. irstep has it fork for each recording, and then lets
//! it go on. When the link closes, the compiler goes on too.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sys::Link;
use crate::trace::Options;

#[derive(Serialize, Deserialize)]
pub enum Report {
    Offer(Offer),
    /// The program's LLVM cannot be recorded.
    Unfit {
        program: String,
        reason: String,
    },
    /// Its pipelines can be recorded, and its back end cannot.
    NoBackEnd {
        program: String,
        reason: String,
    },
    /// The copy has ended, with this status of `wait`. One that was stuck is worth another try.
    Ended {
        status: i32,
        was_stuck: bool,
    },
    /// LLVM's print of what the compiler's own run made of the module.
    Result(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Offer {
    pub program: String,
    pub process: u32,
    /// The module's `source_filename`.
    pub module: String,
    /// What rustc was given as `--crate-name`.
    pub crate_name: Option<String>,
    /// The program is a compiler that was asked to do the linker's part of ThinLTO.
    pub has_link_index: bool,
    /// The symbols of the functions that have a body of their own.
    pub functions: Vec<String>,
    pub discards_names: bool,
    pub is_back_end: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Fork {
        options: Box<Options>,
        files: [PathBuf; 2],
    },
    CallTime,
    Kill,
    /// Run the pipeline, and report its result.
    GoOn,
}

pub trait Message: Serialize + DeserializeOwned {
    fn send(&self, link: &Link) -> io::Result<()> {
        link.send(&postcard::to_stdvec(self).map_err(io::Error::other)?)
    }

    fn receive(link: &Link, patience: Duration) -> io::Result<Option<Self>> {
        let read = |bytes: Vec<u8>| postcard::from_bytes(&bytes).map_err(io::Error::other);
        link.receive(patience)?.map(read).transpose()
    }
}

impl Message for Report {}
impl Message for Order {}
