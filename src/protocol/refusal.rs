//! Why a worker ran no pass.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// The line and column count from 1.
    Parse {
        line: Option<usize>,
        column: Option<usize>,
        message: String,
    },
    Bitcode {
        /// The function in which reading stopped, and how many of its instructions were read.
        stop: Option<(String, usize)>,
        message: String,
    },
    /// LLVM's process ended while it was reading the module.
    Fatal(String),
    Usage(String),
    Library(String),
}

impl Refusal {
    /// Whether the fault is the module's, and not that of the options or the library.
    pub fn is_unreadable_module(&self) -> bool {
        matches!(self, Refusal::Parse { .. } | Refusal::Bitcode { .. } | Refusal::Fatal(_))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Refusal::Parse { message, .. }
        | Refusal::Bitcode { message, .. }
        | Refusal::Fatal(message)
        | Refusal::Usage(message)
        | Refusal::Library(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Refusal {}
