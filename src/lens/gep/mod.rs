use super::{Picture, Scene};
use crate::ir::Module;

pub fn fits(_: Scene) -> bool {
    false
}

pub fn draw(_: Scene) -> Picture {
    Picture::default()
}

pub fn json(_: &Module) -> serde_json::Value {
    serde_json::Value::Null
}
