//! Works out what part of a build a pipeline is.

use rustc_hash::FxHashMap;

use crate::protocol::compiler::Offer;
use crate::text::one_line;
use crate::trace::{BuildStage, CompilerRun};

/// lld's name for the module of a full LTO.
const MERGED: &str = "ld-temp.o";

#[derive(Default)]
pub struct Origins {
    /// The stage of the last pipeline that each rustc has offered for a module.
    seen: FxHashMap<(u32, String), BuildStage>,
}

impl Origins {
    pub fn of(&mut self, offer: &Offer) -> CompilerRun {
        let Offer { program, module, crate_name, .. } = offer;
        // rustc names a codegen unit `CRATE.HASH-cgu.N`, or else by a hash alone.
        let unit_crate = module.split_once('.').filter(|_| module.contains("-cgu."));
        let unit_crate = unit_crate.map(|(name, _)| name);
        let owner = unit_crate.or(crate_name.as_deref()).unwrap_or(module);
        let is_rustc = crate_name.is_some() || unit_crate.is_some();
        let key = (offer.process, module.clone());
        let is_again = match self.seen.get(&key) {
            // A back end belongs to the stage of the pipeline before it.
            Some(&stage) if offer.is_back_end => stage == BuildStage::Link,
            earlier => earlier.is_some(),
        };
        let is_foreign = crate_name.as_ref().is_some_and(|own| own != owner);
        let is_link = is_linker(program) || offer.has_link_index || is_again || is_foreign;
        let stage = if is_link { BuildStage::Link } else { BuildStage::Compile };
        self.seen.extend(is_rustc.then_some((key, stage)));
        CompilerRun {
            program: one_line(program),
            module: one_line(module),
            owner: one_line(owner),
            stage,
            back_end: offer.is_back_end,
            discards_names: offer.discards_names,
        }
    }
}

fn is_linker(program: &str) -> bool {
    program.split(['-', '.']).any(|word| matches!(word, "ld" | "lld" | "ld64" | "lto" | "lto2"))
}

/// Whether the module may hold the functions of other sources or crates than its owner.
pub fn may_be_merged(run: &CompilerRun) -> bool {
    run.stage == BuildStage::Link && (run.module == MERGED || !is_linker(&run.program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_owner_and_stage() {
        let mut origins = Origins::default();
        let mut of = |program: &str, process, module: &str, crate_name: Option<&str>| {
            let (program, module) = (program.to_owned(), module.to_owned());
            let crate_name = crate_name.map(str::to_owned);
            let run =
                origins.of(&Offer { program, process, module, crate_name, ..Offer::default() });
            format!("{} {}", run.owner, run.stage.name())
        };
        assert_eq!(of("clang-22", 1, "src/a.c", None), "src/a.c compile");
        assert_eq!(of("x86_64-linux-gnu-ld.lld", 2, "src/a.c", None), "src/a.c link");
        assert_eq!(of("rustc", 3, "app.1f-cgu.0", Some("app")), "app compile");
        assert_eq!(of("rustc", 3, "app.1f-cgu.0", Some("app")), "app link");
        assert_eq!(of("rustc", 3, "dep.2e-cgu.1", Some("app")), "dep link");
        assert_eq!(of("rustc", 4, "5kq0w3", Some("app")), "app compile");
    }

    #[test]
    fn a_back_end_has_the_stage_of_the_pipeline_before_it() {
        let mut origins = Origins::default();
        let stages = [false, true, false, true].map(|is_back_end| {
            let module = "app.1f-cgu.0".to_owned();
            origins.of(&Offer { module, is_back_end, ..Offer::default() }).stage.name()
        });
        assert_eq!(stages, ["compile", "compile", "link", "link"]);
    }
}
