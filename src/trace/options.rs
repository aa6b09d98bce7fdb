//! What is recorded, and how.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Tuning;
use crate::files::objects::embedded_bitcode;
use crate::passes::Pipeline;

/// A module as text or bitcode.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    /// LLVM's parser refuses a byte order mark, and reads only UTF-8.
    pub fn of_file(name: String, bytes: Vec<u8>) -> Input {
        let mut bytes = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
            None => embedded_bitcode(&bytes).map(<[u8]>::to_vec).unwrap_or(bytes),
        };
        // LLVM counts lines by `\n` alone.
        if !bytes.contains(&b'\n') && str::from_utf8(&bytes).is_ok() {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Input { name, bytes }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// `None` for the first library that works and can read the module.
    pub llvm: Option<PathBuf>,
    pub pipeline: Pipeline,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub tuning: Tuning,
    pub llvm_args: Vec<String>,
    pub plugins: Vec<PathBuf>,
    /// After the pipeline, go on through the back end.
    pub codegen: bool,
    /// What the kernel's BPF verifier said of the result, for the trace to carry. No worker needs it.
    #[serde(skip)]
    pub kernel_log: Option<String>,
    /// Keep only these functions' steps; none for all.
    pub functions: Vec<String>,
    pub strip_optnone: bool,
    /// Drop all debug info before the first pass.
    pub strip_debug: bool,
    /// Broken debug info makes the input invalid. Otherwise it is dropped with a warning, as `opt` does.
    pub is_strict: bool,
    /// Stop after the first pass run that leaves the module invalid.
    pub verify_each: bool,
    /// The longest that one pass run may take.
    pub timeout: Duration,
    /// Return LLVM's print of the result.
    pub keep_ir: bool,
    /// A print made without hooks lists the order of each value's uses.
    pub prints_use_order: bool,
    /// Passes give their new values no names, as in most compilers.
    pub discards_names: bool,
    /// After every pass run, compare the trace with LLVM's own print.
    pub check_replay: bool,
    /// Leave out some of those runs where printing would take far longer than the passes.
    pub samples_replay: bool,
    /// The options come from someone's file, so LLVM may not open any.
    pub is_confined: bool,
    /// The source pane may show a file that no checksum vouches for.
    pub shows_any_source: bool,
}

impl Options {
    /// Only the assembly can be compared with a kernel's log.
    pub fn set_kernel_log(&mut self, log: String) {
        (self.kernel_log, self.codegen) = (Some(log), true);
    }
}

impl Default for Options {
    fn default() -> Self {
        Options {
            llvm: None,
            pipeline: "default<O2>".into(),
            triple: None,
            cpu: None,
            tuning: Tuning::default(),
            llvm_args: Vec::new(),
            plugins: Vec::new(),
            codegen: false,
            kernel_log: None,
            functions: Vec::new(),
            strip_optnone: false,
            strip_debug: false,
            is_strict: false,
            verify_each: false,
            timeout: Duration::from_secs(300),
            keep_ir: false,
            prints_use_order: false,
            discards_names: false,
            check_replay: false,
            samples_replay: false,
            is_confined: false,
            shows_any_source: false,
        }
    }
}
