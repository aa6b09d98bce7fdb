use std::path::Path;

use ratatui::style::Color;

use super::color::Rgb;
use super::origin::{BUILT_IN, Origin};
use super::*;
use crate::files::TextFile;
use crate::testing::mutated;

const DUSK: &str = include_str!("../../../tests/cases/dusk.tmTheme");
const BACKGROUNDS: [Role; 6] =
    [Role::Text, Role::Bar, Role::Cursor, Role::Added, Role::Removed, Role::Moved];

fn design(path: &str, text: &str) -> anyhow::Result<Design> {
    let file = TextFile { path: path.into(), text: text.to_owned() };
    Design::of(Origin { name: path.to_owned(), file, is_built_in: false })
}

fn rgb(color: Option<Color>) -> Rgb {
    match color {
        Some(Color::Rgb(red, green, blue)) => Rgb([red, green, blue]),
        Some(Color::Indexed(index)) => Rgb::of_index(index),
        other => panic!("{other:?}"),
    }
}

/// The lowest contrast of any role's text on any of `backgrounds`, or on its own.
fn faintest(design: &Design, depth: Depth, backgrounds: &[Role]) -> (f32, String) {
    let roles = Role::ALL.iter().filter(|&&role| role != Role::Rule);
    let pairs = roles.flat_map(|&role| backgrounds.iter().map(move |&under| (role, under)));
    let ratios = pairs.map(|(role, under)| {
        let [text, below, own] = [Role::Text, under, role].map(|it| *design.style(it, depth));
        let style = text.patch(below).patch(own);
        (rgb(style.fg).contrast(rgb(style.bg)), format!("{role:?} on {under:?}"))
    });
    ratios.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn contrast_is_that_of_wcag() {
    assert!((Rgb::BLACK.contrast(Rgb::WHITE) - 21.0).abs() < 0.01);
    assert!((Rgb([0x76; 3]).contrast(Rgb::WHITE) - 4.54).abs() < 0.01);
}

#[test]
fn text_is_legible_on_every_background() {
    let built_in = BUILT_IN.iter().filter(|(name, _)| *name != "plain");
    for design in built_in.map(|(name, _)| Design::load(name).unwrap()) {
        for depth in [Depth::Exact, Depth::Indexed] {
            let (usual, selected) = match (&*design.name, depth) {
                ("high-contrast", Depth::Exact) => (7.0, 7.0),
                ("high-contrast", _) => (6.0, 7.0),
                _ => (4.5, 3.0),
            };
            for (backgrounds, floor) in [(&BACKGROUNDS[..], usual), (&[Role::Selection], selected)]
            {
                let (ratio, pair) = faintest(&design, depth, backgrounds);
                assert!(ratio >= floor, "{}, {depth:?}: {pair} has {ratio}", design.name);
            }
        }
    }
}

/// By the matrices of Machado, Oliveira and Fernandes (2009) for protanopia, deuteranopia and tritanopia.
#[test]
fn before_and_after_differ_to_a_colour_blind_eye() {
    let eyes: [[[f32; 3]; 3]; 3] = [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ];
    let least_gap = |name, true_color| {
        let theme = Theme::named(name, true_color).unwrap();
        let [old, new] = [Role::RemovedMark, Role::AddedMark].map(|it| rgb(theme[it].fg).linear());
        let gap =
            |row: &[f32; 3]| (0..3).map(|at| row[at] * (old[at] - new[at])).sum::<f32>().abs();
        eyes.iter().map(|eye| eye.iter().map(gap).sum()).fold(f32::MAX, f32::min)
    };
    assert!(least_gap("colorblind", true) > 0.9 && least_gap("colorblind", false) > 0.9);
    assert!(least_gap("dark", true) < 0.3);
}

#[test]
fn a_palette_recolours_inherited_roles() {
    let text = |name, true_color| Theme::named(name, true_color).unwrap()[Role::Text];
    assert_eq!(text("dark", true).bg, Some(Color::Rgb(0x14, 0x17, 0x1e)));
    assert_eq!(text("light", false).bg, Some(Color::Indexed(231)));
    let own = design("own.toml", "palette.paper = '#00005e'").unwrap();
    assert_eq!(own.style(Role::Text, Depth::Indexed).bg, Some(Color::Indexed(17)));
}

#[test]
fn plain_has_no_colour() {
    let plain = Design::load("plain").unwrap();
    for depth in [Depth::Exact, Depth::Indexed, Depth::Basic] {
        let mut styles = Role::ALL.iter().map(|&role| plain.style(role, depth));
        assert!(styles.all(|style| style.fg.is_none() && style.bg.is_none()));
    }
}

#[test]
fn a_textmate_theme_colours_code_and_the_diff() {
    let dusk = design("dusk.tmTheme", DUSK).unwrap();
    let style = |role| *dusk.style(role, Depth::Exact);
    assert_eq!(rgb(style(Role::Text).bg), Rgb([0x2a, 0x24, 0x30]));
    assert_eq!(style(Role::Opcode), Style::new().fg(Color::Rgb(0xff, 0x7a, 0xa8)).italic());
    assert_eq!(rgb(style(Role::Comment).fg), Rgb([149, 146, 152]));
    assert_eq!(rgb(style(Role::AddedMark).fg), Rgb([0xb0, 0xe0, 0x60]));
    assert!(rgb(style(Role::Dim).fg).contrast(rgb(style(Role::Bar).bg)) >= 4.5);
}

#[test]
fn a_mistake_names_its_line() {
    let broken_xml = DUSK.replace("Dusk</string>", "Dusk</strong>");
    for (path, text, message) in [
        (
            "a.toml",
            "\ninherits = 'ligt'",
            "a.toml:2: there is no theme `ligt`; did you mean `light`",
        ),
        ("a.toml", "[pallete]", "a.toml:1: there is no setting `pallete` here; did you mean `pal"),
        ("a.toml", "[palette]\nink = '#12'", "a.toml:2: `#12` is not of the form `#rrggbb`"),
        ("a.toml", "[palette]\npapr = '#121212'", "a.toml:2: no role uses the colour `papr`; did"),
        ("a.toml", "[roles]\neror = ''", "a.toml:2: there is no role `eror`; did you mean `error`"),
        ("a.toml", "[roles]\n\nkey = 'on'", "a.toml:3: `on` needs a colour"),
        ("a.toml", "[roles]\nkey = 'blod'", "a.toml:2: `blod` is not in the palette; did you mean"),
        ("a.toml", "[roles]\ndiff.added = ''", "a.toml:2: a role with a dot in its name"),
        ("a.tmTheme", &broken_xml, "a.tmTheme:4: this is no TextMate theme"),
        ("a.tmTheme", &"<array>".repeat(100_000), "a.tmTheme: it nests more than 64 deep"),
    ] {
        let error = design(path, text).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_damaged_theme_loads_or_is_refused_by_name() {
    let mut random = fastrand::Rng::with_seed(8);
    for (path, text) in [("own.toml", BUILT_IN[2].1), ("own.tmTheme", DUSK)] {
        let errors = (0..200).filter_map(|_| design(path, &mutated(text, &mut random)).err());
        let errors: Vec<String> = errors.map(|error| error.to_string()).collect();
        assert!((20..200).contains(&errors.len()), "{}", errors.len());
        assert_eq!(errors.iter().find(|error| !error.starts_with(&format!("{path}:"))), None);
    }
}

#[test]
fn every_glyph_in_the_source_has_an_ascii_stand_in() {
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = paths.pop() {
        if let Ok(entries) = path.read_dir() {
            // `export` reads the glyphs of a finished screen, and draws none.
            let entries = entries.map(|entry| entry.unwrap().path());
            paths.extend(entries.filter(|path| !path.ends_with("src/export")));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            for glyph in text.chars().filter(|it| !it.is_ascii() && !it.is_alphanumeric()) {
                assert!(ascii::stand_in(&glyph.to_string()).is_some(), "{glyph} in {path:?}");
            }
        }
    }
}

#[test]
fn ascii_keeps_the_columns_and_the_users_letters() {
    let mut frame = Buffer::with_lines(["╭─ mul → shl ✓", "é a… reading…   │"]);
    ascii::redraw(&mut frame);
    assert_eq!(frame, Buffer::with_lines(["+- mul-->shl +", "é a~ reading... |"]));
}
