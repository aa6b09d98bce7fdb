//! Optimizer remarks, warnings and errors, heard through the context's diagnostic handler.

use std::sync::LazyLock;

use super::api::{Opaque, address_of, api, bytes_at, field, take_message};
use super::hooks::{fail, tell, trampoline};
use super::layout::{Field, read};
use super::{Caller, Context, Value, remarks};
use crate::sys;

pub struct Diagnostic {
    pub kind: DiagnosticKind,
    pub message: String,
    /// LLVM's identifier for a remark, such as `Hoisted`.
    pub name: String,
    pub function: Option<Value>,
    /// The address of the block that a remark is about, which may have been deleted since.
    pub block: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    Passed,
    Missed,
    Analysis,
    Warning,
}

/// The numbers of the diagnostic kinds differ between versions, so remarks are known by class.
static REMARK_CLASSES: LazyLock<Vec<(usize, DiagnosticKind)>> = LazyLock::new(|| {
    let classes = [
        ("OptimizationRemark", DiagnosticKind::Passed),
        ("OptimizationRemarkMissed", DiagnosticKind::Missed),
        ("OptimizationRemarkAnalysis", DiagnosticKind::Analysis),
        ("OptimizationRemarkAnalysisAliasing", DiagnosticKind::Analysis),
        ("OptimizationRemarkAnalysisFPCommute", DiagnosticKind::Analysis),
    ];
    let vtable =
        |class: &str| Some(address_of(&format!("_ZTVN4llvm{}{class}E", class.len()))? + 16);
    classes.into_iter().filter_map(|(class, kind)| Some((vtable(class)?, kind))).collect()
});

pub(super) fn install(context: Context) {
    // SAFETY: the entry point passes on the two arguments that LLVM gives a handler.
    unsafe { (api().set_diagnostic_handler)(context.0, entry, std::ptr::null_mut()) };
    remarks::install(context);
}

trampoline!(entry => diagnosed);

unsafe extern "C" fn diagnosed(info: Opaque, _: Opaque, _: usize, caller: Caller) {
    const ERROR: i32 = 0;
    const REMARK: i32 = 2;
    let address = info as usize;
    // SAFETY: LLVM passes a live diagnostic, and a remark's fields are read only from a remark.
    let diagnostic = unsafe {
        let message = take_message((api().diagnostic_description)(info));
        let class = REMARK_CLASSES.iter().find(|(vtable, _)| *vtable == field::<usize>(address, 0));
        match (class, (api().diagnostic_severity)(info)) {
            (Some(&(_, kind)), _) => {
                let [name, length]: [usize; 2] = read(address, Field::RemarkName);
                let name =
                    String::from_utf8_lossy(bytes_at(name as *const u8, length)).into_owned();
                Diagnostic {
                    kind,
                    message,
                    name,
                    function: read(address, Field::RemarkFunction),
                    block: read(address, Field::RemarkBlock),
                }
            }
            (None, ERROR) => fail(&format!("error: {message}")),
            (None, REMARK) => return,
            (None, _) => Diagnostic {
                kind: DiagnosticKind::Warning,
                message,
                name: String::new(),
                function: None,
                block: 0,
            },
        }
    };
    let unheard = (diagnostic.kind == DiagnosticKind::Warning)
        .then(|| format!("warning: {}\n", diagnostic.message));
    if !tell(|listener| listener.diagnosed(diagnostic, caller))
        && let Some(warning) = unheard
    {
        sys::write_error(&warning);
    }
}
