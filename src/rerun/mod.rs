//! Work that hands states of a trace back to LLVM, or to another program.

pub mod bisect;
pub mod cost;
pub mod experiment;
pub mod extract;
pub mod facts;
pub mod imitation;
mod pass_names;
pub mod small;
pub mod what_if;

use anyhow::Result;

use crate::passes::Pipeline;
use crate::record::{Finished, Recording};
use crate::release::Version;
use crate::trace::{Input, Moment, Numbering, Options, PrintOptions, Trace, Tuning};

/// The whole module at `moment`, as text that LLVM reads.
pub fn module_at(trace: &Trace, moment: Moment) -> String {
    trace.at(moment).print(PrintOptions { numbering: Numbering::Fresh, only: None })
}

/// Runs `pipeline` on `module` with the library, target and plugins of `base`.
fn run(module: &str, pipeline: Pipeline, base: &Options) -> Result<Finished> {
    let options = Options {
        pipeline,
        functions: Vec::new(),
        codegen: false,
        is_strict: true,
        verify_each: false,
        keep_ir: true,
        ..base.clone()
    };
    Recording::start(
        Input { name: "extracted.ll".to_owned(), bytes: module.into() },
        &options,
        None,
    )?
    .wait()
}

/// LLVM's own print of `module` and its version, or `None` if its parser or its verifier refuses it.
fn reprint(module: &str, base: &Options) -> Result<Option<(String, Version)>> {
    match run(module, Pipeline::empty(), &for_printing(base)) {
        Err(error)
            if error.downcast_ref().is_some_and(crate::protocol::Refusal::is_unreadable_module) =>
        {
            Ok(None)
        }
        finished => {
            let Finished { ir, trace, .. } = finished?;
            Ok(ir.map(|text| (text, trace.header().llvm_version.clone())))
        }
    }
}

/// The module at `moment` if it verifies. LLVM prints it, unless that is another release than the
/// trace's, whose tools might not read such a print.
fn verified_at(trace: &Trace, moment: Moment, base: &Options) -> Result<Option<String>> {
    let module = module_at(trace, moment);
    let major = trace.header().llvm_version.major();
    Ok(reprint(&module, base)?.map(|(text, by)| if by.major() == major { text } else { module }))
}

/// Each load appends `--features` to every function's own, so a load that only prints leaves them out.
fn for_printing(base: &Options) -> Options {
    Options { tuning: Tuning { features: None, ..base.tuning.clone() }, ..base.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reprint_does_not_repeat_the_features() {
        let tuning = Tuning { features: Some("+avx2".to_owned()), ..Tuning::default() };
        let module =
            r#"target triple = "x86_64" define void @f() "target-features"="+avx2" { ret void }"#;
        let (text, _) =
            reprint(module, &Options { tuning, ..Options::default() }).unwrap().unwrap();
        assert_eq!(text.matches("+avx2").count(), 1, "{text}");
    }
}
