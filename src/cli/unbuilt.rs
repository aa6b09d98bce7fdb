//! A project as INPUT: the `irstep build` command that records it.

use std::path::Path;

use anyhow::{Error, anyhow};

/// The files that describe a build. A folder that has several is built by the first.
const BUILD_FILES: [&str; 6] =
    ["Cargo.toml", "build.ninja", "GNUmakefile", "Makefile", "makefile", "CMakeLists.txt"];

/// `None` unless `path` is a folder, or a file that describes a build.
pub fn advice(path: &Path) -> Option<Error> {
    let shown = path.display();
    if path.is_dir() {
        let file = BUILD_FILES.iter().find(|name| path.join(name).is_file());
        let command = file.map_or("irstep build -- COMMAND".to_owned(), |name| command(path, name));
        return Some(anyhow!(
            "{shown} is a folder that holds no recorded build; to record one, type:\n{command}"
        ));
    }
    let name = BUILD_FILES.iter().find(|&&name| path.ends_with(name) && path.is_file())?;
    let command = command(path.parent()?, name);
    Some(anyhow!("{shown} describes a build, and is no module; to record it, type:\n{command}"))
}

fn command(folder: &Path, file: &str) -> String {
    let folder = if folder == Path::new("") { Path::new(".") } else { folder };
    let is_here = folder == Path::new(".");
    let elsewhere =
        |flag, path: &Path| if is_here { String::new() } else { format!(" {flag} {}", word(path)) };
    match file {
        "Cargo.toml" => {
            let manifest = elsewhere("--manifest-path", &folder.join(file));
            format!("irstep build -- cargo build --release{manifest}")
        }
        "build.ninja" => format!("irstep build -- ninja{}", elsewhere("-C", folder)),
        "CMakeLists.txt" => {
            let (source, build) = (word(folder), word(&folder.join("build")));
            format!(
                "CC=clang CXX=clang++ cmake -S {source} -B {build} -DCMAKE_BUILD_TYPE=Release\n\
                 irstep build -- cmake --build {build}"
            )
        }
        _ => format!("irstep build -- make{} CC=clang CXX=clang++", elsewhere("-C", folder)),
    }
}

/// As a shell takes it.
fn word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}
