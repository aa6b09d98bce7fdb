//! What the unit tests share.

#[path = "../tests/support/places.rs"]
pub mod places;

/// Checks a generated file. With `UPDATE_DOCS` set, writes it first.
#[track_caller]
pub fn assert_fresh(path: &str, expected: &str) {
    let file = places::in_crate(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    let is_fresh = std::fs::read_to_string(&file).is_ok_and(|text| text == expected);
    assert!(is_fresh, "{path} is stale: run `UPDATE_DOCS=1 cargo test fresh`");
}
