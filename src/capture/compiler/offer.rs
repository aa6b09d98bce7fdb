//! Tells irstep enough about a module to choose it or not.

use std::path::Path;

use crate::llvm::Module;
use crate::protocol::compiler::Offer;

pub fn of(module: Module) -> Offer {
    let arguments = arguments();
    let named = arguments.windows(2).find(|pair| pair[0] == "--crate-name").map(|pair| &*pair[1]);
    let joined = arguments.iter().find_map(|word| word.strip_prefix("--crate-name="));
    Offer {
        program: program(),
        process: std::process::id(),
        module: String::from_utf8_lossy(&module.source_file_name()).into_owned(),
        crate_name: named.or(joined).map(str::to_owned),
        has_link_index: arguments.iter().any(|word| word.starts_with("-fthinlto-index")),
        functions: module.own_function_names(),
        discards_names: module.context().discards_names(),
        is_back_end: false,
    }
}

/// The name that it was started by, without the folder.
pub fn program() -> String {
    let first = arguments().into_iter().next().unwrap_or_default();
    Path::new(&first).file_name().unwrap_or_default().display().to_string()
}

fn arguments() -> Vec<String> {
    std::env::args_os().map(|word| word.display().to_string()).collect()
}
