//! What LLVM's cost model says of a function's GEPs. Whoever makes the scene does the asking.

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::ir::{Function, Module};
use crate::text::Ink;

/// The kind of cost that `print<cost-model>` gives by default.
const KIND: &str = "reciprocal throughput";

#[derive(Debug, PartialEq, Eq)]
pub enum Costs {
    /// LLVM has yet to answer.
    Awaited,
    /// Why there are none, in a few words.
    Missing(String),
    Known {
        /// Only instructions have a cost. LLVM may call one invalid, and then it is not here.
        by_key: FxHashMap<u32, i64>,
        llvm_version: String,
        /// Whether that is the version which made the trace.
        is_as_recorded: bool,
    },
}

impl Costs {
    /// The row for one GEP instruction, unless the whole function has no costs.
    pub(super) fn row(
        &self,
        module: &Module,
        function: &Function,
        key: u32,
    ) -> Option<(Ink, String)> {
        let (by_key, llvm_version, is_as_recorded) = match self {
            Costs::Awaited => return Some((Ink::Dim, "cost: asking LLVM…".to_owned())),
            Costs::Missing(_) => return None,
            Costs::Known { by_key, llvm_version, is_as_recorded } => {
                (by_key, llvm_version, is_as_recorded)
            }
        };
        let architecture = module.triple.split('-').next().unwrap_or_default();
        let cpu = cpu(module, function).filter(|cpu| cpu.replace('-', "_") != architecture);
        let target =
            format!("{architecture}{}", cpu.map(|cpu| format!(" {cpu}")).unwrap_or_default());
        let (ink, mut text) = match by_key.get(&key) {
            Some(0) => {
                (Ink::Good, format!("cost 0 on {target} (throughput): expected to fold away"))
            }
            Some(cost) => (Ink::Plain, format!("cost {cost} on {target} (throughput)")),
            None => (Ink::Dim, format!("no valid cost on {target}")),
        };
        if !is_as_recorded {
            text += &format!("; by LLVM {llvm_version}, not the recorded version");
        }
        Some((ink, text))
    }

    /// The fields `cost` and `no_cost` of a GEP instruction.
    pub(super) fn json(&self, module: &Module, function: &Function, key: u32) -> (Json, Json) {
        let why = match self {
            Costs::Awaited => "LLVM was not asked",
            Costs::Missing(why) => why,
            Costs::Known { by_key, llvm_version, .. } => {
                let Some(value) = by_key.get(&key) else {
                    return (Json::Null, "LLVM calls it invalid".into());
                };
                let cost = json!({
                    "value": value,
                    "kind": KIND,
                    "triple": module.triple.as_str(),
                    "cpu": cpu(module, function),
                    "llvm_version": llvm_version,
                });
                return (cost, Json::Null);
            }
        };
        (Json::Null, why.into())
    }
}

fn cpu(module: &Module, function: &Function) -> Option<String> {
    let attributes = module.expand(&function.header.attributes);
    Some(attributes.find("target-cpu")?.argument.as_ref()?.to_string())
}
