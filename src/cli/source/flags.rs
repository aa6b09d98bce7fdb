//! irstep's options, as a compiler's flags. The user's own come after these, and so override them.

use std::path::Path;

use crate::files::Language;
use crate::trace::Options;

/// Line numbers are for the source pane, and names for the reader.
pub fn common(language: Language, level: &str) -> Vec<String> {
    let flags = match language {
        Language::Rust => format!("-Ccodegen-units=1 -Cdebuginfo=1 -Copt-level={level}"),
        _ => format!("-g -fno-discard-value-names -O{level}"),
    };
    flags.split(' ').map(str::to_owned).collect()
}

pub fn target(
    path: &Path,
    language: Language,
    options: &Options,
    given: &[String],
) -> Option<String> {
    let is_bpf = path.as_os_str().as_encoded_bytes().ends_with(b".bpf.c");
    let triple = options.triple.as_deref().or(is_bpf.then_some("bpf"))?;
    // rustc refuses the flag twice.
    let is_given = language == Language::Rust && given.iter().any(|it| it.starts_with("--target"));
    (!is_given).then(|| format!("--target={triple}"))
}

/// For a compiler that runs its own pipeline. The error is an option for which it has no flag.
pub fn for_pipeline(
    language: Language,
    level: &str,
    options: &Options,
) -> Result<Vec<String>, &'static str> {
    let (is_rust, tuning) = (language == Language::Rust, &options.tuning);
    let clang_model = |model: &str| match model {
        "static" => Some("-fno-pic"),
        "pic" => Some("-fPIC"),
        _ => None,
    };
    let has_odd_model =
        tuning.relocation_model.as_deref().is_some_and(|it| clang_model(it).is_none());
    let lacking = [
        ("--strip-optnone", options.strip_optnone),
        ("--data-layout", tuning.data_layout.is_some()),
        ("--aa-pipeline", tuning.aa_pipeline.is_some()),
        ("--cpu help", options.cpu.as_deref() == Some("help")),
        ("this --relocation-model", has_odd_model && !is_rust),
        ("--load-pass-plugin", is_rust && !options.plugins.is_empty()),
    ];
    if let Some((option, _)) = lacking.into_iter().find(|&(_, is_given)| is_given) {
        return Err(option);
    }
    let mut flags = common(language, level);
    if is_rust {
        let settings = [
            ("target-cpu", &options.cpu),
            ("target-feature", &tuning.features),
            ("relocation-model", &tuning.relocation_model),
            ("code-model", &tuning.code_model),
        ];
        let given = settings.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let arguments = options.llvm_args.iter().map(|argument| ("llvm-args", argument));
        flags.extend(given.chain(arguments).map(|(name, value)| format!("-C{name}={value}")));
        flags.extend(options.strip_debug.then(|| "-Cdebuginfo=0".to_owned()));
        return Ok(flags);
    }
    flags.extend(
        options
            .cpu
            .iter()
            .flat_map(|cpu| match &**cpu {
                "native" => vec!["-march=native"],
                _ => vec!["-Xclang", "-target-cpu", "-Xclang", cpu],
            })
            .map(str::to_owned),
    );
    let features = tuning.features.iter().flat_map(|list| list.split(','));
    let features = features.flat_map(|feature| ["-Xclang", "-target-feature", "-Xclang", feature]);
    let arguments = options.llvm_args.iter().flat_map(|argument| ["-mllvm", argument]);
    let others = tuning.relocation_model.as_deref().and_then(clang_model);
    let others = others.into_iter().chain(options.strip_debug.then_some("-g0"));
    flags.extend(features.chain(arguments).chain(others).map(str::to_owned));
    flags.extend(tuning.code_model.iter().map(|model| format!("-mcmodel={model}")));
    flags.extend(options.plugins.iter().map(|path| format!("-fpass-plugin={}", path.display())));
    Ok(flags)
}
