//! What an installed irstep relies on: completions, the man page, and finding LLVM.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use crate::support::folder::Folder;
use crate::support::{require, run};

/// What bash offers for the last word of `line`, from the function that the script registers.
fn offered(folder: &Folder, line: &str) -> Vec<String> {
    let driver = r#"
        source ./script
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p irstep) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" irstep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.current_dir(folder.0.path()).args(["-c", driver, "bash"]).args(line.split(' '));
    run(&mut bash).exits(0).stdout.lines().map(str::to_owned).collect()
}

#[test]
fn bash_completes_commands_flags_samples_and_files() {
    let folder = Folder::new();
    folder.write("script", folder.output("completions bash"));
    assert_eq!(offered(&folder, "irstep ver"), ["verify"]);
    assert_eq!(offered(&folder, "irstep log --strip-o"), ["--strip-optnone"]);
    assert_eq!(offered(&folder, "irstep show --sample vec"), ["vectorize"]);
    assert_eq!(offered(&folder, "irstep record --output f."), ["f.ll"]);
}

#[test]
fn each_shell_has_a_script_and_another_name_is_refused() {
    let folder = Folder::new();
    for shell in ["elvish", "fish", "powershell", "zsh"] {
        assert!(folder.output(&format!("completions {shell}")).contains("strip-optnone"));
    }
    folder.run("completions csh").exits(2).says(&["csh", "zsh"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    for words in ["completions bash", "man"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(run(Folder::new().command(words).stdout(writer)).exits(0).stderr, "");
    }
}

#[test]
fn the_man_page_renders_and_has_every_command_with_its_flags() {
    let Some(groff) = require("/usr/bin/groff".into(), "run .ci/install-tools") else { return };
    let folder = Folder::new();
    folder.write("irstep.1", folder.output("man"));
    let flags = ["-man", "-ww", "-Tascii", "-P-cbou"];
    let page = run(Command::new(groff).args(flags).arg(folder.path("irstep.1"))).exits(0);
    assert_eq!(page.stderr, "");

    let help = folder.output("-h");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> = (listed.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"record") && commands.contains(&"man"), "{commands:?}");
    let (general, _) = page.stdout.split_once("\nCOMMANDS\n").unwrap();
    assert!(general.contains("RECORDING OPTIONS") && general.contains("--strip-optnone"));
    for name in commands {
        let heading = format!("\n   irstep {name}\n");
        let (_, rest) = page.stdout.split_once(&heading).expect(&heading);
        let own = rest.split("\n   irstep ").next().unwrap();
        assert!(!own.contains("--strip-optnone"), "{name} repeats the recording options");
        let help = folder.output(&format!("{name} -h"));
        for flag in help.split_whitespace().filter(|word| word.starts_with("--")) {
            let flag = flag.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            assert!(own.contains(flag) || general.contains(flag), "{name} lacks {flag}");
        }
    }
}

fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_toolchain_file_in_the_working_directory_chooses_nothing() {
    let folder = Folder::new();
    let marker = folder.path("ran");
    write_script(&folder.path("own/bin/rustc"), &format!("touch '{}'", marker.display()));
    fs::create_dir(folder.path("own/lib")).unwrap();
    let doctor = || run(folder.command("doctor").env_remove("RUSTUP_TOOLCHAIN")).stdout;
    let usual = doctor();
    folder.write("rust-toolchain.toml", format!("[toolchain]\npath = {:?}\n", folder.path("own")));
    assert_eq!(doctor(), usual);
    assert!(!marker.exists());
}

#[test]
fn rustup_is_told_not_to_download() {
    let folder = Folder::new();
    let record = format!("echo \"$RUSTUP_AUTO_INSTALL\" >'{}'", folder.path("told").display());
    write_script(&folder.path("bin/rustc"), &format!("{record}\nexit 1"));
    run(folder.command("doctor").env("PATH", folder.path("bin")).env("RUSTUP_AUTO_INSTALL", "1"));
    assert_eq!(folder.read("told"), b"0\n");
}

#[test]
fn with_no_llvm_the_message_says_how_to_get_one_and_that_tours_play() {
    let folder = Folder::new();
    // An empty C++ library keeps any libLLVM of the system from loading.
    folder.write("libstdc++.so.6", "");
    let paths = ["PATH", "LD_LIBRARY_PATH"].map(|name| (name, folder.0.path()));
    let bare = |words| run(folder.command(words).env_clear().envs(paths));
    for words in ["doctor", "log f.ll", "log --sample scale"] {
        bare(words).exits(2).says(&["found no LLVM", "rustup", "--llvm PATH", "`irstep tour`"]);
    }
}
