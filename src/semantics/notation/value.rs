//! Reads one value, as people and as LLVM write it.

use std::ops::Range;

use super::items::{Item, items};
use crate::ir::name::{unquote, unquote_bytes};
use crate::ir::{Module, Type};
use crate::semantics::{Datum, Scalar, Shape};
use crate::text::{Mistake, counted};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub text: &'a str,
    pub module: &'a Module<'a>,
}

impl Reader<'_> {
    /// An item that says its own type: `i32 5`, `i32 [1, 2]` or `c"text"`.
    pub fn typed(self, item: &Item) -> Result<Datum, Mistake> {
        let word = &self.text[item.value.clone()];
        let array =
            |len: usize, element: Type| Type::Array { len: len as u64, element: element.into() };
        let ty = match (item.ty.clone(), bytes_of(word)) {
            (Some(ty), _)
                if word.starts_with('[')
                    && !matches!(self.module.resolve(&ty), Type::Array { .. }) =>
            {
                array(self.members(item.value.clone()).map_or(0, |all| all.len()), ty)
            }
            (Some(ty), _) => ty,
            (None, Some(bytes)) => array(bytes.len(), Type::Int(8)),
            (None, None) => {
                return Err(Mistake::new(item.value.clone(), "this needs a type, as in `i32 5`"));
            }
        };
        self.datum(&ty, item.value.clone())
    }

    /// An item whose type, if it says one, must be `ty`.
    pub fn of_type(self, ty: &Type, item: &Item) -> Result<Datum, Mistake> {
        let body = |ty| Shape::of(self.module, ty).map(|shape| shape.ty.clone()).ok();
        match &item.ty {
            _ if item.is_boxed || item.name.is_some() => {
                Err(Mistake::new(item.whole.clone(), format!("expected a value of type `{ty}`")))
            }
            Some(given) if body(given) != body(ty) => {
                Err(Mistake::new(item.whole.clone(), format!("expected `{ty}`, not `{given}`")))
            }
            _ => self.datum(ty, item.value.clone()),
        }
    }

    fn datum(self, ty: &Type, span: Range<usize>) -> Result<Datum, Mistake> {
        let wrong = |why: String| Mistake::new(span.clone(), why);
        let shape = Shape::of(self.module, ty).map_err(|why| wrong(why.to_string()))?;
        let word = &self.text[span.clone()];
        let length = match &shape.ty {
            Type::Array { len, .. } | Type::Vector { len, .. } => Some(*len as usize),
            Type::Struct { fields, .. } => Some(fields.len()),
            _ => None,
        };
        let whole =
            || Datum::parse(&shape, &unquote(word)).map_err(|why| wrong(why + &forms(&shape.ty)));
        let lanes: Vec<Scalar> = match (length, word) {
            (None, _) | (_, "poison" | "undef" | "zeroinitializer") => return whole(),
            _ if word.starts_with('"') => return whole(),
            (Some(length), _) if let Some(bytes) = bytes_of(word) => {
                if bytes.len() != length || shape.ty.element(0) != Some(&Type::Int(8)) {
                    return Err(wrong(format!("expected `{ty}`, not `[{} x i8]`", bytes.len())));
                }
                bytes.into_iter().map(|byte| Scalar::bits(u128::from(byte))).collect()
            }
            (Some(length), _) => {
                let is_splat = word.starts_with("splat") && matches!(shape.ty, Type::Vector { .. });
                let start = if is_splat { word.find('(').unwrap_or(0) } else { 0 };
                let members = self.members(span.start + start..span.end).unwrap_or_default();
                if members.len() != if is_splat { 1 } else { length } {
                    return Err(wrong(format!(
                        "`{ty}` takes {} in brackets",
                        counted(length, "value")
                    )));
                }
                let mut lanes = Vec::new();
                for (index, member) in (0..length as u64).zip(members.iter().cycle()) {
                    let element = shape.ty.element(index).cloned().unwrap_or_default();
                    lanes.extend(self.of_type(&element, member)?.lanes);
                }
                lanes
            }
        };
        Ok(Datum::new(&shape, lanes))
    }

    /// What stands between brackets of any kind.
    fn members(self, span: Range<usize>) -> Option<Vec<Item>> {
        let word = &self.text[span.clone()];
        let brackets = [("<{", "}>"), ("<", ">"), ("[", "]"), ("{", "}"), ("(", ")")];
        let fits = |(open, close): &&(&str, &str)| {
            word.strip_prefix(open).is_some_and(|rest| rest.ends_with(close))
        };
        let (open, close) = brackets.iter().find(fits)?;
        Some(items(self.text, span.start + open.len()..span.end - close.len()))
    }
}

/// The bytes of `c"text\00"`.
fn bytes_of(word: &str) -> Option<Vec<u8>> {
    word.starts_with("c\"").then(|| unquote_bytes(&word[1..]))
}

/// What a type takes, for the end of a complaint.
fn forms(ty: &Type) -> String {
    match *ty {
        Type::Int(1) => ": it takes true or false".to_owned(),
        Type::Int(width @ ..=64) => {
            format!(": it takes {} to {}", -(1_i128 << (width - 1)), (1_i128 << width) - 1)
        }
        Type::Ptr(_) => ": it takes null, &, &i32 5, &name+8 or &@global".to_owned(),
        _ => String::new(),
    }
}
