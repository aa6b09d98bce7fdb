//! Slides fit their screens, and show the lines and the source that a stop asks for.

use crate::export::play;
use crate::support::folder::Folder;
use crate::support::irstep;
use crate::support::terminal::Terminal;
use crate::tours::NAMES;

/// The screens of an export, as text.
fn screens(folder: &Folder, words: &str) -> Vec<String> {
    let ran = folder.run(&format!("export {words} --format cast -o -")).exits(0);
    assert_eq!(ran.stderr, "", "{words}");
    play(&ran.stdout).iter().map(|(_, screen)| body(screen)).collect()
}

/// Without the last two rows, where a terminal has its footer.
fn body(screen: &vt100::Screen) -> String {
    let (rows, columns) = screen.size();
    let rows = screen.rows(0, columns.get()).take(usize::from(rows.get()) - 2);
    rows.map(|row| row.trim_end().to_owned() + "\n").collect()
}

fn words_of(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn every_built_in_stop_is_whole_in_the_terminal_and_in_an_export() {
    let folder = Folder::new();
    for (name, (columns, rows)) in
        NAMES.into_iter().flat_map(|it| [(it, (80, 24)), (it, (160, 45))])
    {
        let size = format!("--size {columns}x{rows}");
        assert_eq!(folder.run(&format!("tour {name} --check {size}")).exits(0).stderr, "");
        let screens = screens(&folder, &format!("--tour {name} {size}"));
        let mut terminal = Terminal::spawn(&folder.command(&format!("tour {name}")), columns, rows);
        for screen in &screens {
            let counts_hidden = screen.contains(['↑', '↓']) && screen.contains(" more ");
            assert!(
                !counts_hidden && !screen.contains("more\n") && !screen.contains("…\n"),
                "{screen}"
            );
            terminal.until(screen, |shown| body(shown) == *screen).press(" ");
        }
        terminal.shows("this is the end");

        let all = words_of(&screens.concat());
        let tour: toml::Table = folder.output(&format!("tour {name} --source")).parse().unwrap();
        for stop in tour["stop"].as_array().unwrap() {
            assert!(all.contains(&words_of(stop["note"].as_str().unwrap())), "{stop} at {size}");
        }
        // Markdown has every changed line, and each that defines a value must be on some screen.
        let markdown = folder.output(&format!("export --tour {name} --format md -o -"));
        let changed =
            markdown.lines().filter(|line| line.starts_with("-  ") || line.starts_with("+  "));
        for (start, _) in changed.filter_map(|line| line.split_once(" = ")) {
            assert!(all.contains(&(words_of(start) + " =")), "no `{start}` in {name} at {size}");
        }
    }
}

#[test]
fn a_large_rewrite_is_summed_up_and_then_revealed() {
    let mut terminal = Terminal::spawn(irstep().args(["tour", "sroa"]), 80, 24);
    terminal
        .shows("1 / ")
        .press(" ")
        .shows("●○○  2 / ")
        .shows("- 6 removed: 2 getelementptr, 2 load");
    terminal.shows("~ 2 edited: 2 add").shows("Alloca partitions");
    terminal.press(" ").shows("Part 1 of 2").shows("+   %a.sroa.0 = alloca i32");
    terminal.press(" ").shows("●●●  2 / ").press(" ").shows("3 / ");
    terminal.press("\x7f").shows("●●●  2 / ").shows("Part 2 of 2").press("2g").shows("●○○  2 / ");
}

/// `globaldce` erases a function of 60 calls in one step.
fn long_rewrite() -> Folder {
    let folder = Folder::new();
    let calls: String = (0..60).map(|n| format!("  %v{n} = call i32 @g(i32 {n})\n")).collect();
    folder.write(
        "f.ll",
        format!("define internal void @f() {{\n{calls}  ret void\n}}\ndeclare i32 @g(i32)\n"),
    );
    folder
}

#[test]
fn every_format_has_the_summary_and_each_line_once() {
    let folder = long_rewrite();
    let step = "export f.ll -p globaldce --at 1";
    folder.run(&format!("{step} -o s.svg")).exits(0).says(&["wrote s.svg to s-005.svg"]);
    assert!(String::from_utf8_lossy(&folder.read("s-005.svg")).contains("%v59"));
    let cast = screens(&folder, "f.ll -p globaldce --at 1").concat();
    for text in [cast, folder.output(&format!("{step} --format md -o -"))] {
        assert!(text.contains("removed: 60 call") && text.contains("Part 3 of "), "{text}");
        assert!((0..60).all(|n| text.matches(&format!("@g(i32 {n})")).count() == 1), "{text}");
    }
    folder.run(&format!("{step} --format svg -o -")).exits(0).says(&["the first of 5 pictures"]);
}

#[test]
fn autoplay_goes_through_the_parts() {
    let folder = long_rewrite();
    folder.output("record f.ll -p globaldce -o f.irtrace");
    let mut terminal = Terminal::spawn(&folder.command("f.irtrace --autoplay 0.1"), 80, 24);
    terminal.shows("paused");
    assert!(terminal.written().contains("%v59") && terminal.screen().contents().contains("result"));
}

#[test]
fn check_reports_a_stop_that_does_not_fit() {
    let folder = long_rewrite();
    let tour = "format = 1\nmodule = 'f.ll'\npasses = 'globaldce'\n[[stop]]\nwhere = 'step:1'\n";
    folder.write(
        "t.toml",
        format!("{tour}[[stop]]\nat = 'result'\nnote = '{}'", "word ".repeat(250)),
    );
    let said = ["1 stop not shown whole at 80x24", "t.toml:6: stop 2: its words take more than"];
    let ran = folder.run("tour t.toml --check").exits(0).says(&said);
    assert!(ran.stdout.contains("stop 1 takes 6 screens of 80x24"), "{}", ran.stdout);
    folder.run("tour t.toml --check --size 80x24").exits(1).says(&said);
    assert_eq!(folder.run("tour t.toml --check --size 160x45").exits(0).stderr, "");
}

#[test]
fn a_stop_names_its_lines() {
    let folder = long_rewrite();
    let write = |keys: &str| {
        folder.write(
            "t.toml",
            format!("format = 1\nmodule = 'f.ll'\npasses = 'globaldce'\n[[stop]]\n{keys}"),
        );
    };
    write("at = 'input'\nfunction = 'f'\nlines = ['%v50 to %v52', 'v58']");
    let [screen] = &screens(&folder, "t.toml --size 80x24")[..] else { panic!("one screen") };
    for text in [screen, &folder.output("export t.toml --format md -o -")] {
        assert!(["%v50", "%v51", "%v52", "%v58"].iter().all(|name| text.contains(name)), "{text}");
        assert!(!text.contains("%v20"), "{text}");
    }
    write("where = 'step:1'\nlines = 'v3 to v4'");
    assert!(screens(&folder, "t.toml")[0].contains("2 of 64 changed lines"));
    write("at = 'input'\nfunction = 'f'\nlines = 'v3 to v99'");
    folder.run("tour t.toml --check").exits(1).says(&["no line defines `%v99`"]);
    write("at = 'input'\nfunction = 'f'\nlines = 3");
    folder.run("tour t.toml --check").exits(2).says(&["t.toml:7: ", "`lines` is a block"]);
    write("at = 'input'\nlines = 'v3'");
    folder.run("tour t.toml --check").exits(2).says(&["`lines` needs `function`"]);
}

#[test]
fn markdown_gives_the_result_for_a_stop_at_the_result() {
    let folder = Folder::new();
    folder.write(
        "t.toml",
        "format = 1\nmodule = 'f.ll'\npasses = 'instcombine'\n[[stop]]\nat = 'result'",
    );
    let text = folder.output("export t.toml --format md -o -");
    assert!(text.contains("## The result\n\n```llvm") && !text.contains("mul i32"), "{text}");
}

#[test]
fn no_export_names_a_key() {
    let folder = Folder::new();
    let looks =
        ["", "--look debugger", "--look debugger --pane cfg", "--pane history --size 80x16"];
    for look in looks {
        let cast = folder.output(&format!("export --tour sroa --format cast -o - {look}"));
        for screen in play(&cast).iter().map(|(_, screen)| screen.contents()) {
            let keys =
                ["(s)", "(z)", "(M)", "j/k", "^D", "Tab", "Press", " quit", " pin", " closes"];
            assert!(!keys.iter().any(|key| screen.contains(key)), "{screen}");
        }
    }
}

const SHOWN: &str = "int f(int a) {\n  return a * 8; // shown\n}\n";
const UNSEEN: &str = "int g(int a) {\n  return a * 4; // unseen\n}\n";

/// A module whose functions `f` and `g` come from `f.c` and `g.c`.
fn with_sources() -> Folder {
    let folder = Folder::new();
    let mut module = "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!1}\n\
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !10, emissionKind: LineTablesOnly)\n\
        !1 = !{i32 2, !\"Debug Info Version\", i32 3}\n!2 = !DISubroutineType(types: !{})\n"
        .to_owned();
    for (n, name, factor, text) in [(1, "f", 8, SHOWN), (2, "g", 4, UNSEEN)] {
        folder.write(&format!("{name}.c"), text);
        let sum = md5::compute(text);
        module += &format!(
            "define i32 @{name}(i32 %a) !dbg !{n}1 {{\n%r = mul i32 %a, {factor}, !dbg !{n}2\nret i32 %r\n}}\n\
             !{n}0 = !DIFile(filename: \"{name}.c\", directory: \".\", checksumkind: CSK_MD5, checksum: \"{sum:x}\")\n\
             !{n}1 = distinct !DISubprogram(name: \"{name}\", file: !{n}0, line: 1, type: !2, spFlags: DISPFlagDefinition, unit: !0)\n\
             !{n}2 = !DILocation(line: 2, column: 12, scope: !{n}1)\n"
        );
    }
    folder.write("f.ll", module);
    folder
}

/// What a tour of `t.irtrace` shows of each function's source, once the files are gone.
fn carried(folder: &Folder) -> [bool; 2] {
    ["f.c", "g.c"].iter().for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    let stops = ["f", "g"].map(|name| format!("[[stop]]\nwhere = 'fn:{name}'\npane = 'source'\n"));
    folder.write("both.toml", format!("format = 1\ntrace = 't.irtrace'\n{}", stops.concat()));
    let text = screens(folder, "both.toml").concat();
    ["// shown", "// unseen"].map(|comment| text.contains(comment))
}

#[test]
fn a_source_line_goes_with_a_pane_and_the_trace_carries_only_its_file() {
    let folder = with_sources();
    folder.output("record f.ll -p instcombine -o t.irtrace");
    let stops = "[[stop]]\nwhere = 'fn:f'\nsource = true\npane = 'cfg'\n[[stop]]\nwhere = 'fn:g'\n";
    folder.write("t.toml", format!("format = 1\ntrace = 't.irtrace'\n{stops}"));
    let (line, screen) = ("f.c:2 │ return a * 8;", screens(&folder, "t.toml").remove(0));
    assert!(screen.contains(line) && screen.contains("Control flow"), "{screen}");
    assert!(folder.output("export t.toml --format md -o -").contains(line));
    folder.run("tour t.toml --check").exits(0).says(&["does not hold f.c,", "--carry-source"]);

    folder.write("f.c", "another\nfile\n");
    let trace = folder.read("t.irtrace");
    folder.run("tour t.toml --check").exits(0).says(&["stop 1: it has no source line"]);
    folder.run("tour t.toml --carry-source").exits(0);
    assert!(trace == folder.read("t.irtrace"));

    folder.write("f.c", SHOWN);
    folder.run("tour t.toml --carry-source").exits(0).says(&["now holds all of f.c"]);
    assert_eq!(carried(&folder), [true, false]);
    assert_eq!(folder.run("tour t.toml --check").exits(0).stderr, "");
}

#[test]
fn a_saved_tour_has_its_titles_and_the_source_that_was_on_the_screen() {
    let folder = with_sources();
    let command = folder.command("f.ll -p instcombine --llvm-arg=-inline-threshold=0");
    let mut terminal = Terminal::spawn(&command, 120, 30);
    terminal
        .shows("mul i32")
        .press("G")
        .shows("result")
        .press("2g'| a | b\r")
        .shows("stop 1 marked");
    terminal.press("1gw").shows("// shown").press("'A shift | by 3\r").shows("stop 2 marked");
    terminal.press(":tour t.toml | Strength reduction\r").shows("t.irtrace, which holds f.c");
    assert!(terminal.press("q").ends().success());
    let tour: toml::Table = String::from_utf8(folder.read("t.toml")).unwrap().parse().unwrap();
    let (first, second) = (&tour["stop"][0], &tour["stop"][1]);
    let words = [&tour["title"], &first["note"], &second["title"], &second["note"]];
    assert_eq!(
        words.map(|it| it.as_str().unwrap()),
        ["Strength reduction", "a | b", "A shift", "by 3"]
    );
    assert_eq!(carried(&folder), [true, false]);
}
