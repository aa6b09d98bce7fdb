//! A recording's options: as a trace's header keeps them, and as the flags that give them.

use super::{Header, Options};

/// `base` with the header's options. LLVM's own options and plugins can run code and write files,
/// so they are never taken from a file, and the passes that it names run confined.
pub fn recorded(header: &Header, base: Options) -> Options {
    let header = header.clone();
    Options {
        pipeline: header.pipeline,
        triple: header.triple,
        cpu: header.cpu,
        tuning: header.tuning,
        functions: header.functions,
        strip_optnone: header.strip_optnone,
        strip_debug: header.strip_debug,
        verify_each: header.verify_each,
        is_strict: header.is_strict,
        codegen: header.codegen,
        is_confined: true,
        ..base
    }
}

/// Each flag with its value, apart from the pipeline, the library and the timeout.
pub fn of(options: &Options) -> Vec<(&'static str, Option<String>)> {
    let plugins: Vec<String> = options.plugins.iter().map(|it| it.display().to_string()).collect();
    let tuning = &options.tuning;
    let valued = [
        ("--triple", options.triple.as_slice()),
        ("--cpu", options.cpu.as_slice()),
        ("--features", tuning.features.as_slice()),
        ("--relocation-model", tuning.relocation_model.as_slice()),
        ("--code-model", tuning.code_model.as_slice()),
        ("--data-layout", tuning.data_layout.as_slice()),
        ("--aa-pipeline", tuning.aa_pipeline.as_slice()),
        ("--function", &options.functions),
        ("--llvm-arg", &options.llvm_args),
        ("--load-pass-plugin", &plugins),
    ];
    let switches = [
        ("--strip-optnone", options.strip_optnone),
        ("--strip-debug", options.strip_debug),
        ("--verify-each", options.verify_each),
        ("--codegen", options.codegen),
    ];
    (valued.into_iter())
        .flat_map(|(flag, values)| values.iter().map(move |value| (flag, Some(value.clone()))))
        .chain(switches.into_iter().filter_map(|(flag, is_on)| is_on.then_some((flag, None))))
        .collect()
}
