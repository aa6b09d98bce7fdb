//! `irstep export`: each format is read back by a browser or a terminal emulator, or compared as text.

use crate::support;
use crate::support::browser::Browser;
use crate::support::folder;
use crate::support::folder::Folder;
use crate::support::{in_crate, run};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::Value;

/// Three steps, in a function and on values whose names are markup.
const HOSTILE: &str = r#"
define i32 @"</script><script>window.ran=1</script>"(i32 %"]]><!--&amp;", i32 %"```") {
  %"<img src=x onerror=window.ran=1>" = mul i32 %"]]><!--&amp;", 8
  %"\1B[2J\E2\80\A8\EF\BF\BF" = udiv i32 %"```", 4
  %"日本語" = urem i32 %"<img src=x onerror=window.ran=1>", 64
  call void @use(i32 %"<img src=x onerror=window.ran=1>", i32 %"\1B[2J\E2\80\A8\EF\BF\BF")
  ret i32 %"日本語"
}
declare void @use(i32, i32)
"#;
const FUNCTION: &str = "</script><script>window.ran=1</script>";

/// Holds `h.ll`, and a tour of it whose own words are markup.
fn hostile() -> Folder {
    let folder = Folder::new();
    folder.write("h.ll", HOSTILE);
    folder.write(
        "h.toml",
        r#"format = 1
title = "</title><script>window.ran=1</script>\uFFFF"
module = "h.ll"
passes = "instcombine"

[[stop]]
where = "step:1"
title = "]]> <!-- \u001b[31m \u2028\u0001\uFFFE"
note = """
日本語 after
```
# <b>bold</b> `a`<i> @someone [x](y)
- 1. ---"""
"#,
    );
    folder
}

fn text_of(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// Each frame of an asciicast as a terminal shows it, with its time.
pub fn play(cast: &str) -> Vec<(f64, vt100::Screen)> {
    let mut lines = cast.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let header = lines.next().unwrap();
    assert_eq!(header["version"], 2);
    let [rows, columns] = ["height", "width"].map(|key| header[key].to_string().parse().unwrap());
    let mut terminal = vt100::Parser::new(rows, columns, 0);
    let mut frames = Vec::new();
    for event in lines {
        match event[1].as_str().unwrap() {
            "o" => terminal.process(event[2].as_str().unwrap().as_bytes()),
            "m" => frames.push((event[0].as_f64().unwrap(), terminal.screen().clone())),
            other => panic!("an event of kind {other}"),
        }
    }
    frames
}

fn headings(markdown: &str) -> Vec<&str> {
    let titles = markdown.lines().filter_map(|line| line.strip_prefix("## "));
    titles.map(|title| title.split(':').next().unwrap()).collect()
}

/// All that a page holds: its markup, and then its data. `tests/page` reads pages in browsers.
fn unpacked(page: &str) -> String {
    let (_, rest) = page.split_once("application/octet-stream\">").unwrap();
    let packed = BASE64_STANDARD.decode(rest.split_once('<').unwrap().0).unwrap();
    page.to_owned() + &std::io::read_to_string(ZlibDecoder::new(&packed[..])).unwrap()
}

#[test]
fn a_page_holds_only_the_functions_that_were_asked_for() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "@table = global i32 987654\n\
         define i32 @callee(i32 %a) {\n%secret = mul i32 %a, 4\nret i32 %secret\n}\n\
         define i32 @f() {\n%a = load i32, ptr @table\n%wanted = mul i32 %a, 8\n\
         %r = call i32 @callee(i32 %wanted)\nret i32 %r\n}\n",
    );
    folder.output("record f.ll -p instcombine -o t.irtrace");
    let stop = "[[stop]]\nwhere = 'fn:f'\n";
    folder.write("t.toml", format!("format = 1\ntrace = 't.irtrace'\n{stop}"));
    let holds = |words: &str| {
        let page = unpacked(&folder.output(&format!("export {words} --format html -o -")));
        ["%wanted", "%secret", "987654"].map(|word| page.contains(word))
    };
    assert_eq!(holds("t.irtrace"), [true; 3]);
    for words in ["t.irtrace --function f", "t.irtrace --function f --at 0", "t.toml"] {
        assert_eq!(holds(words), [true, false, false], "{words}");
    }
}

#[test]
fn a_page_follows_its_reader_unless_it_is_given_a_theme() {
    let page = |words| Folder::new().output(&format!("export f.ll --format html -o - {words}"));
    let papers = |page: String| ["#fdfdfb", "#14171e"].map(|it| page.contains(it));
    assert_eq!(papers(page("--look debugger --size 80x24")), [true, true]);
    assert_eq!(papers(page("--theme dark")), [false, true]);
}

#[test]
fn each_character_of_a_picture_is_in_its_cell_in_any_font() {
    let Some(mut browser) = Browser::start() else { return };
    let folder = hostile();
    folder.output("export h.toml -o h.svg");
    let screen = play(&folder.output("export h.toml --format cast -o -")).remove(0).1;
    browser.open(&folder.path("h.svg"), "");
    assert_eq!(browser.evaluate("document.querySelectorAll('parsererror, script, img').length"), 0);
    // A font of another size stands for one of another width.
    for font_size in [20, 18] {
        let cells = browser.evaluate(&format!(
            "document.querySelector('g').setAttribute('font-size', {font_size});
             [...document.querySelectorAll('text')].flatMap(run => [...run.textContent].map((c, at) =>
                 [c, Math.floor(run.getAttribute('y') / 24), Math.round(run.getStartPositionOfChar(at).x)]))"
        ));
        let cells: Vec<(String, u16, u16)> = serde_json::from_value(cells).unwrap();
        assert!(cells.len() > 200 && cells.iter().any(|(symbol, ..)| symbol == "語"));
        for (symbol, row, x) in cells.into_iter().filter(|(symbol, ..)| symbol != " ") {
            let mut cell = screen.cell(row, (x + 4) / 12).unwrap();
            if cell.is_wide_continuation() {
                cell = screen.cell(row, (x + 4) / 12 - 1).unwrap();
            }
            let expected = cell.contents().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            assert_eq!(expected, symbol, "row {row} at {x}:\n{}", screen.contents());
        }
    }
    let rules = ['─', '━'];
    assert!(screen.contents().contains(rules) && !text_of(&folder, "h.svg").contains(rules));
}

#[test]
fn a_cast_shows_each_step_as_it_is_alone() {
    let folder = Folder::new();
    folder.output("record --sample sroa -o t.irtrace");
    let cast = |words: &str| {
        let mut command =
            folder.command(&format!("export t.irtrace --format cast -o - --size 80x24 {words}"));
        play(&run(command.env("NO_COLOR", "1")).exits(0).stdout)
    };
    let frames = cast("--to 3 --speed 4 --theme light --noise");
    assert_eq!([0, 1, 2].map(|frame| frames[frame].0), [0.0, 0.5, 1.0]);
    let (rows, columns) = frames[0].1.size();
    assert_eq!((rows.get(), columns.get()), (24, 80));
    assert_eq!(frames[0].1.cell(12, 79).unwrap().bgcolor(), vt100::Color::Rgb(0xfd, 0xfd, 0xfb));
    assert_ne!(frames[1].1.contents(), frames[2].1.contents());
    let body = |screen: &vt100::Screen| screen.rows(0, 80).skip(1).take(21).collect::<Vec<_>>();
    let alone = cast("--at 3 --theme light");
    for ((_, among), (_, alone)) in frames.iter().rev().zip(alone.iter().rev()) {
        assert_eq!(body(among), body(alone));
    }
}

#[test]
fn the_theme_is_the_flags_then_the_config_files_and_no_terminal_limits_it() {
    let folder = Folder::new();
    let export = |config: &str, words: &str| {
        folder.write("config.toml", config);
        let mut command = folder.command(&format!("export --tour sroa -o - --format {words}"));
        run(command.env("IRSTEP_CONFIG", folder.path("config.toml")).env("NO_COLOR", "1"))
    };
    let page = |config, words| export(config, &format!("cast {words}")).exits(0).stdout;
    let (dark, light) = (page("", "--theme dark"), page("", "--theme light"));
    assert!(dark != light && page("", "") == dark);
    assert!(page("theme = 'light'\ncolors = 16\nascii = true", "") == light);
    assert!(page("theme = 'light'", "--theme dark") == dark);
    export("theme = 'sepia'", "cast").exits(2).says(&["config.toml:1: ", "sepia"]);
    export("theme = 'sepia'", "md").exits(0);
    export("theme = 'sepia'", "html").exits(0);
}

/// Holds `f.ll`, from which `globaldce` erases a function of numbered calls in one step.
fn long_rewrite(calls: usize) -> Folder {
    let folder = Folder::new();
    let calls: String = (0..calls).map(|n| format!("  call void @g(i32 {n})\n")).collect();
    let function = format!("define internal void @f() {{\n{calls}  ret void\n}}\n");
    folder.write("f.ll", function + "declare void @g(i32)\n");
    folder
}

#[test]
fn a_long_rewrite_is_shown_whole_or_said_to_be_cut() {
    let folder = long_rewrite(100);
    let export =
        |words: &str| folder.run(&format!("export f.ll -p globaldce --at 1 -o - {words}")).exits(0);
    let is_whole = |text: &str| (0..100).all(|n| text.contains(&format!("call void @g(i32 {n})")));
    assert!(is_whole(&export("--format md").stdout));
    for look in ["talk", "debugger"] {
        let cast = export(&format!("--format cast --look {look}"));
        let pages: Vec<String> = play(&cast.stdout).iter().map(|(_, it)| it.contents()).collect();
        assert!(is_whole(&pages.concat()) && pages.len() < 8, "{}", pages.join("\n"));
        assert_eq!(cast.stderr, "");
    }
    let longer = long_rewrite(1000).run("export f.ll -p globaldce --at 1 -o - --format cast");
    assert_eq!(play(&longer.exits(0).says(&["only 20 are exported"]).stdout).len(), 20);
}

#[test]
fn a_lens_does_not_deny_what_is_on_screen() {
    let screen = |pane: &str| {
        let words = format!("export --sample globalsplit --at 0 --pane {pane} --format cast -o -");
        play(&Folder::new().output(&words)).iter().map(|(_, it)| it.contents()).collect::<String>()
    };
    let (gep, alloca) = (screen("gep"), screen("alloca"));
    assert!(gep.contains("getelementptr inbounds") && !gep.contains("There is no"), "{gep}");
    assert!(alloca.contains("There is no alloca in @construct"), "{alloca}");
}

#[test]
fn costs_come_from_the_chosen_library() {
    let Some(llvm) = support::library(20) else { return };
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "target triple = \"x86_64-linux-gnu\"\ndefine ptr @f(ptr %p, i64 %i) {\n\
         %q = getelementptr i32, ptr %p, i64 %i\nret ptr %q\n}\n",
    );
    folder.output("record f.ll -p dce -o f.irtrace");
    let screen = |input: &str| {
        let words =
            format!("export {input} --pane gep --value %q --size 160x50 --format cast -o -");
        let cast = run(folder.command(&words).arg("--llvm").arg(&llvm)).exits(0).stdout;
        play(&cast).remove(0).1.contents()
    };
    // The pane names the library only when it is not the one that recorded.
    folder.write("t.toml", "format = 1\ntrace = 'f.irtrace'\n[[stop]]\nat = 'input'\n");
    let (other, same) = (screen("t.toml"), screen("f.ll -p dce --at 0"));
    assert!(other.contains("recorded version"), "{other}");
    assert!(same.contains("cost 0") && !same.contains("recorded version"), "{same}");
}

#[test]
fn no_format_holds_a_control_code() {
    let folder = hostile();
    let is_unsafe = |c: char| c.is_control() && c != '\n' || c == '\u{2028}';
    for format in ["svg", "html", "cast", "md"] {
        for input in ["h.toml", "h.ll -p instcombine --at 2"] {
            folder.output(&format!("export {input} --format {format} -o out"));
            let text = text_of(&folder, "out");
            assert!(!text.contains(is_unsafe) && !text.contains("\\u001b[31m"), "{text}");
            assert!(text.contains("\\1B["), "{text}");
        }
    }
}

#[test]
fn markdown_has_the_diff_its_author_and_how_to_repeat_it() {
    let text = Folder::new().output("export f.ll -p instcombine --strip-debug --format md -o -");
    assert!(
        text.contains("\n- LLVM: `2")
            && text.contains("\n- Pipeline: `instcombine`\n- Options: `--strip-debug`\n"),
        "{text}"
    );
    let step = "\
## Step 1: `InstCombinePass` on `@f`

`%r: mul %a, 8 -> shl %a, 3` · by [`InstCombinerImpl::visitMul`](URL)

```diff
@@ @f @@
 define i32 @f(i32 %a) {
 0:
-  %r = mul i32 %a, 8
+  %r = shl i32 %a, 3
   ret i32 %r
 }
```
";
    let (before, after) = step.split_once("URL").unwrap();
    assert!(text.contains(&format!("{before}https://")) && text.ends_with(after), "{text}");
}

#[test]
fn markdown_lets_no_name_out() {
    let text = hostile().output("export h.toml --format md -o -");
    let (mut blocks, mut words) = (Vec::new(), String::new());
    for event in Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Start(Tag::Paragraph | Tag::Item) => words.push('\n'),
            Event::Start(tag) => blocks.push(tag.to_end()),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(_) => {}
            other => panic!("{other:?} in:\n{text}"),
        }
    }
    let [title, stop] = [HeadingLevel::H1, HeadingLevel::H2].map(TagEnd::Heading);
    // The one link is the author's.
    let expected = [title, TagEnd::List(false), stop, TagEnd::Link, TagEnd::CodeBlock];
    assert_eq!(blocks, expected, "{text}");
    let note = "\n日本語 after\n```\n# <b>bold</b> a <i> @someone [x](y)\n- 1. ---\n";
    for piece in [note, FUNCTION, "]]> <!--", "%\"```\""] {
        assert!(words.contains(piece), "no {piece} in:\n{words}");
    }
    assert!(text.contains(" `@someone` "), "{text}");
}

#[test]
fn a_range_has_the_steps_of_the_log_without_noise() {
    let folder = Folder::new();
    folder.output("record --sample scale -o t.irtrace");
    let logged = |words: &str| -> Vec<String> {
        let steps =
            run(folder.command("log --json t.irtrace --where").arg(words)).exits(0).json_lines();
        steps.iter().map(|step| format!("Step {}", step["step"])).collect()
    };
    let cases = [
        ("", "not is:noise"),
        ("--noise", ""),
        ("--from 5 --to 30 --function scale", "step:5-30 fn:scale not is:noise"),
        ("--where pass:licm", "pass:licm not is:noise"),
    ];
    assert!(logged("").len() > logged("not is:noise").len());
    for (flags, filter) in cases {
        let text = folder.output(&format!("export t.irtrace --format md -o - {flags}"));
        assert_eq!(headings(&text), logged(filter), "{flags}");
        assert!(!text.contains("The text is the same"), "{text}");
    }
    let text = folder.output("export t.irtrace --format md -o - --from 0 --to 0 --pane alloca");
    assert!(text.contains("## The input\n\n```llvm\n") && text.contains("```text\n@"), "{text}");
}

#[test]
fn an_invalid_module_exports_its_findings() {
    let folder = Folder::new();
    let text = folder.run("export --sample invalid --format md -o -").exits(1).stdout;
    assert!(
        headings(&text).len() >= 4 && text.contains("## Finding 1\n\n```text\nerror["),
        "{text}"
    );
    let cast = folder.run("export --sample invalid --format cast -o -").exits(1).stdout;
    assert_eq!(play(&cast).len(), headings(&text).len());
}

#[test]
fn a_built_in_tour_exports_in_every_format() {
    let folder = Folder::new();
    let stops = headings(&folder.output("export --tour sroa --format md -o -")).len();
    assert!(stops > 2);
    let screens = play(&folder.output("export --tour sroa --format cast -o -")).len();
    assert!(screens > stops);
    assert_eq!(
        folder.output("export --tour sroa --format html -o -").matches("<h2 id=\"slide-").count(),
        stops
    );
    folder.output("export --tour sroa -o s.svg");
    assert_eq!(folder.file_count(), 1 + screens);
}

#[test]
fn numbered_pictures_replace_older_ones_together_or_not_at_all() {
    let folder = hostile();
    let export = || folder.run("export h.ll -p instcombine --to 3 -o deck.v2.svg");
    folder.write("deck.v2-001.svg", "older");
    folder.write("deck.v2-004.svg", "older");
    std::fs::create_dir(folder.path("deck.v2-003.svg")).unwrap();
    let count = folder.file_count();
    export().exits(2).says(&["cannot write deck.v2-003.svg"]);
    assert_eq!((text_of(&folder, "deck.v2-001.svg"), folder.file_count()), ("older".into(), count));

    std::fs::remove_dir(folder.path("deck.v2-003.svg")).unwrap();
    export().exits(0).says(&["deck.v2-001.svg to deck.v2-003.svg", "deck.v2-004.svg is older"]);
    assert!(text_of(&folder, "deck.v2-001.svg").contains("<title>Step 1: "));
    let first = folder.read("deck.v2-003.svg");
    export().exits(0);
    assert!(first == folder.read("deck.v2-003.svg"));
}

#[test]
fn mistakes_are_refused_and_the_older_file_stays() {
    let folder = hostile();
    folder.write("out.html", "older");
    let many = (0..501).map(|n| folder::TIMES_EIGHT.replace("@f", &format!("@f{n}")));
    folder.write("many.ll", many.collect::<String>());
    let cases = [
        (
            "many.ll -p instcombine --format cast -o out.html",
            "501 frames are over the limit of 500",
        ),
        ("f.ll -o out.png", "names no format"),
        ("f.ll -o -", "names no format"),
        ("f.ll -o f.ll --format md", "f.ll is the input"),
        ("h.toml -o h.toml --format md", "h.toml is the input"),
        ("h.ll --format svg -o -", "no file to name them after"),
        ("f.ll --at 99 -o out.html", "there is no step 99"),
        ("f.ll --from 2 --to 1 -o out.html", "comes after"),
        ("f.ll -p dce -o out.html", "no step to export"),
        ("f.ll --where colour:red -o out.html", "in --where"),
        ("f.ll --size 1x1 -o out.html", "from 60x16 to 250x80"),
        ("f.ll --speed 0 -o out.cast", "from 0.01 to 100"),
        ("f.ll --speed 2 -o out.html", "only for --format cast"),
        ("f.ll --theme light -o out.md", "cannot apply to Markdown"),
        ("f.ll --theme sepia -o out.html", "sepia"),
        ("f.ll --pane sepia -o out.html", "there is no pane"),
        ("h.toml --at 1 -o out.html", "a tour chooses its own steps"),
        ("h.toml -O1 -o out.html", "-O cannot apply"),
    ];
    for (words, message) in cases {
        folder.run(&format!("export {words}")).exits(2).says(&[message]);
    }
    assert_eq!((text_of(&folder, "out.html"), folder.file_count()), ("older".into(), 5));
}

#[test]
fn the_picture_in_the_readme_is_fresh() {
    if crate::support::default_release() != 22 {
        return crate::support::skip(
            "the picture is of LLVM 22, and the Rust toolchain has another",
        );
    }
    let words = "export --sample sroa --at 1 --look debugger --size 110x30 --format svg -o -";
    let (picture, path) = (Folder::new().output(words), in_crate("docs/screen.svg"));
    if std::env::var_os("REFRESH").is_some() {
        std::fs::write(&path, &picture).unwrap();
    }
    let is_fresh = std::fs::read_to_string(path).unwrap() == picture;
    assert!(is_fresh, "docs/screen.svg is stale: run `REFRESH=1 cargo test fresh`");
}

#[test]
fn a_tour_without_a_title_is_headed_by_its_input() {
    let folder = Folder::new();
    folder.write("t.toml", "format = 1\nmodule = 'f.ll'\npasses = 'dce'\n[[stop]]\nat = 'input'\n");
    assert!(folder.output("export t.toml --format md -o -").starts_with("# f.ll through dce\n"));
}

#[test]
fn the_module_that_a_tour_names_is_not_overwritten() {
    let folder = Folder::new();
    let module = folder.read("f.ll");
    folder.write("t.toml", "format = 1\nmodule = 'f.ll'\n[[stop]]\nat = 'input'\n");
    run(&mut folder.command("export t.toml --format md -o f.ll")).exits(2).says(&["is the input"]);
    assert_eq!(folder.read("f.ll"), module);
}
