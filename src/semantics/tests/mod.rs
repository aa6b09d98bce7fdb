mod causes;
mod folder;
mod lli;
mod worlds;

use std::process::Command;

use super::{Calls, Datum, End, Interpreter, Options, Run, World};
use crate::ir::Module;

/// Runs the function with these arguments, and makes up the rest.
fn run_in(module: &Module, name: &str, world: &mut World, arguments: &[&str]) -> Run {
    let interpreter = Interpreter::new(module, module.function(name).unwrap());
    for (index, (text, parameter)) in
        arguments.iter().zip(&interpreter.program().parameters).enumerate()
    {
        world.set_argument(index, Datum::parse(&parameter.shape, text).unwrap());
    }
    interpreter.run(world, &Options { calls: Calls::Run, ..Options::default() })
}

/// How a run ended, with the culprit of any poison, undefined behaviour or doubt.
fn outcome(run: &Run) -> String {
    let end = match &run.end {
        End::Returned(value) => match value.poison_fault() {
            Some(fault) => format!("{value} by {}", fault.cause.culprit),
            None => value.to_string(),
        },
        End::Undefined(fault) => format!("undefined by {}", fault.cause.culprit),
        End::Unmodelled(why) => why.to_string(),
        other => format!("{other:?}"),
    };
    run.doubt
        .as_ref()
        .map_or(end.clone(), |doubt| format!("{end}, doubting {}", doubt.cause.culprit))
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
