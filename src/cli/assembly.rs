//! `irstep show --pane assembly`: the final instructions, numbered and linked to the IR.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Exit, output, report, selection};
use crate::ir::name::unquote;
use crate::query::assembly::{Assembly, Code, Instruction, Location};
use crate::query::lineage::{Kin, Link};
use crate::text::plain_lines;
use crate::trace::{Id, Step, Trace};
use crate::view::panel::assembly::{maker, whole};

const WIDTH: usize = 110;

pub fn show(trace: &Trace, names: &[String], json: bool) -> Result<Exit> {
    let functions = functions(trace, names, &mut Kin::default())?;
    output::print(|out| {
        if json {
            let entries = functions.iter().map(|(function, code)| FunctionEntry {
                function: unquote(trace.lasting_name(*function)).into_owned(),
                instructions: (code.instructions.iter())
                    .map(|it| InstructionEntry::new(trace, it))
                    .collect(),
            });
            return writeln!(out, "{}", output::json(&Pane { functions: entries.collect() })?);
        }
        let draw = |(function, code): &(Id, Code)| whole(trace, *function, code, WIDTH).to_string();
        let texts: Vec<String> = functions.iter().map(draw).collect();
        out.write_all(plain_lines(&texts.join("\n")).as_bytes())
    })?;
    Ok(report::conclusion(trace))
}

/// Those that `names` choose and the final assembly defines. There is at least one.
pub fn functions(trace: &Trace, names: &[String], kin: &mut Kin) -> Result<Vec<(Id, Code)>> {
    let chosen = selection::choose(trace, names)?;
    let assemblies: Vec<Assembly> = trace.sections().filter_map(Assembly::of).collect();
    if assemblies.is_empty() {
        report::conclusion(trace);
    }
    ensure!(
        !assemblies.is_empty(),
        "there is no assembly: {}",
        match trace.sections().any(|section| section.header().codegen) {
            true => "the back end did not finish",
            false => "record with --codegen",
        }
    );
    let mut found = Vec::new();
    for assembly in &assemblies {
        let all = assembly.functions().iter().map(|it| it.function);
        let wanted = all.filter(|&it| chosen.has(Some(it)) && trace.later_self(it).is_none());
        found.extend(wanted.filter_map(|it| Some((it, assembly.code(trace, kin, it)?))));
    }
    ensure!(!found.is_empty() || !names.is_empty(), "the assembly defines no function");
    ensure!(
        !found.is_empty(),
        "`{}` is not in the assembly: it is only declared, or was inlined or deleted",
        names.join("`, `")
    );
    Ok(found)
}

#[derive(Serialize)]
struct Pane<'a> {
    functions: Vec<FunctionEntry<'a>>,
}

#[derive(Serialize)]
struct FunctionEntry<'a> {
    function: String,
    instructions: Vec<InstructionEntry<'a>>,
}

#[derive(Serialize)]
pub struct InstructionEntry<'a> {
    number: usize,
    text: &'a str,
    /// As the assembly has it.
    location: Option<String>,
    machine: Option<String>,
    machine_location: Option<String>,
    /// The step that made the machine instruction, and its pass.
    step: Option<Step>,
    pass: Option<&'a str>,
    ir: Option<String>,
    ir_location: Option<String>,
    link: Option<Link>,
}

impl<'a> InstructionEntry<'a> {
    pub fn new(trace: &'a Trace, instruction: &'a Instruction) -> Self {
        let end = |id| trace.at(trace.section_of(id).end());
        let line = |id| end(id).line(id).trim().to_owned();
        let location = |id| Some(Location::of(end(id), id)?.to_string());
        let step = instruction.machine.and_then(|id| maker(trace, id));
        InstructionEntry {
            number: instruction.number,
            text: &instruction.text,
            location: instruction.location.as_ref().map(Location::to_string),
            machine: instruction.machine.map(line),
            machine_location: instruction.machine.and_then(location),
            step,
            pass: step.map(|step| trace.pass(&trace.rewrites()[step])),
            ir: instruction.ir.map(line),
            ir_location: instruction.ir.and_then(location),
            link: instruction.link,
        }
    }
}
