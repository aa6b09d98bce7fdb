use super::Request;
use crate::lens::Picture;

#[derive(Default)]
pub struct Memory {}

pub fn draw(_: Request, _: &mut Memory) -> Picture {
    Picture::default()
}
