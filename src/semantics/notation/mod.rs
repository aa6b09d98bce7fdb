//! The inputs of a run as one line of words, read and written. `docs/guide/run.md` has the syntax.

mod items;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use super::{Calls, Conduct, Datum, Known, Options, Scalar, Shape, World};
use crate::ir::name::{spell, string_literal, unquote};
use crate::ir::{Header, Module, Parameter, Text};
use crate::text::{Mistake, counted, did_you_mean};
use items::{Item, items};
use value::Reader;

/// How many instructions a run may take, unless it is told otherwise. Each leaves a record.
const USUAL_LIMIT: u64 = 100_000;
const HIGHEST_LIMIT: u64 = 5_000_000;
const SETTINGS: [&str; 4] = ["seed", "limit", "calls", "globals"];

pub struct Inputs {
    pub arguments: Vec<Datum>,
    pub world: World,
    pub options: Options,
}

impl Inputs {
    pub fn parse(text: &str, module: &Module, header: &Header) -> Result<Inputs, Mistake> {
        let reader = Reader { text, module };
        let (named, given): (Vec<Item>, Vec<Item>) =
            items(text, 0..text.len()).into_iter().partition(|item| item.name.is_some());
        if given.len() != header.parameters.len() {
            let extra = given.get(header.parameters.len()).map(|item| item.whole.clone());
            let message =
                format!("the function takes {}, and got {}", signature(header), given.len());
            return Err(Mistake::new(extra.unwrap_or(text.len()..text.len()), message));
        }
        let mut options =
            Options { fuel: USUAL_LIMIT, calls: Calls::Run, log: true, ..Options::default() };
        let (mut seed, mut known) = (0, Vec::new());
        for item in &named {
            let (name, value) =
                (&text[item.name.clone().unwrap_or_default()], &text[item.value.clone()]);
            let wrong = |message: String| Mistake::new(item.value.clone(), message);
            match (name, value) {
                ("seed", _) => seed = number(value).map_err(wrong)?,
                ("limit", _) => match number(value).map_err(wrong)? {
                    limit @ 1..=HIGHEST_LIMIT => options.fuel = limit,
                    _ => return Err(wrong(format!("the limit is from 1 to {HIGHEST_LIMIT}"))),
                },
                ("calls", "run") => options.calls = Calls::Run,
                ("calls", "events") => options.calls = Calls::Events,
                ("calls", _) => return Err(wrong("expected `run` or `events`".to_owned())),
                ("globals", "initial" | "any") => options.at_start = value == "initial",
                ("globals", _) => return Err(wrong("expected `initial` or `any`".to_owned())),
                _ => known.push(fact(reader, name, item)?),
            }
        }
        let mut world = World::new(seed);
        let read = |(parameter, item)| argument(reader, &mut world, parameter, item);
        let arguments = header.parameters.iter().zip(&given).map(read).collect::<Result<_, _>>()?;
        known.into_iter().for_each(|fact| world.know(fact));
        Ok(Inputs { arguments, world, options })
    }
}

/// How many arguments `text` gives.
pub fn count_arguments(text: &str) -> usize {
    items(text, 0..text.len()).iter().filter(|item| item.name.is_none()).count()
}

/// Such as `2 arguments (i32 %a, ptr %p)`.
pub fn signature(header: &Header) -> String {
    let each = header.parameters.iter().map(|it| format!("{} %{}", it.ty, spell(&it.name)));
    match header.parameters.len() {
        0 => "no arguments".to_owned(),
        count => {
            format!("{} ({})", counted(count, "argument"), each.collect::<Vec<_>>().join(", "))
        }
    }
}

/// A new object takes the name of its parameter.
fn argument(
    reader: Reader,
    world: &mut World,
    parameter: &Parameter,
    item: &Item,
) -> Result<Datum, Mistake> {
    let is_new = item.is_boxed || &reader.text[item.value.clone()] == "&";
    let pointer = Shape::of(reader.module, &parameter.ty).ok().filter(|_| is_new);
    let is_pointer =
        |shape: &Arc<Shape>| shape.ty.address_space().is_some() && shape.lanes.len() == 1;
    let Some(pointer) = pointer.filter(is_pointer) else {
        return reader.of_type(&parameter.ty, item);
    };
    let name = &parameter.name;
    if item.is_boxed {
        let contents = reader.typed(item)?;
        let size = reader.module.layout(&contents.shape.ty).map_or(0, |layout| layout.alloc_size);
        world.set_object(name, None, size);
        world.set_memory(name, 0, &contents);
    }
    Ok(Datum::new(&pointer, vec![Scalar::pointer(name.clone(), 0)]))
}

/// What `key=…` says of memory or of a call.
fn fact(reader: Reader, key: &str, item: &Item) -> Result<Known, Mistake> {
    let value = &reader.text[item.value.clone()];
    let wrong = |message: String| Mistake::new(item.value.clone(), message);
    let name = |name: &str| Text::from(&*unquote(name));
    let numbered = |key: &str, sign: char| {
        let (before, digits) = key.rsplit_once(sign)?;
        Some((name(before), number(digits).ok()?))
    };
    let call = |key| numbered(key, '#').map(|(callee, nth)| (callee, nth.wrapping_sub(1) as usize));
    if let Some(object) = key.strip_suffix(":size") {
        let (size, address) =
            value.split_once('@').map_or((value, None), |(size, at)| (size, Some(at)));
        let (size, address) =
            (number(size).map_err(wrong)?, address.map(number).transpose().map_err(wrong)?);
        return Ok(Known::Object { name: name(object), address, size });
    }
    if let Some((callee, nth)) = key.strip_suffix(":does").and_then(call) {
        let mut conduct = Conduct::default();
        for word in value.split('+') {
            match word {
                "unwind" => conduct.unwinds = true,
                "halt" => conduct.halts = true,
                "clobber" => conduct.clobbers = true,
                "nothing" => {}
                _ => {
                    return Err(wrong(
                        "expected `unwind`, `halt`, `clobber` or `nothing`".to_owned(),
                    ));
                }
            }
        }
        return Ok(Known::Call { callee, nth, conduct });
    }
    let datum = reader.typed(item).map_err(|Mistake { span, message }| {
        let near = if item.ty.is_none() { did_you_mean(key, &SETTINGS) } else { String::new() };
        Mistake::new(span, message + &near)
    })?;
    Ok(match (numbered(key, '+'), call(key)) {
        (Some((name, offset)), _) => Known::Memory { name, offset, datum },
        (_, Some((callee, nth))) => Known::Result { callee, nth, datum },
        _ => Known::Memory { name: name(key), offset: 0, datum },
    })
}

fn number(word: &str) -> Result<u64, String> {
    let read =
        word.strip_prefix("0x").map_or(word.parse(), |digits| u64::from_str_radix(digits, 16));
    read.map_err(|_| format!("`{word}` is no number"))
}

/// The words from which [`Inputs::parse`] makes the same run again.
pub fn words(world: &World, arguments: &[Datum], options: &Options) -> Vec<String> {
    let mut words: Vec<String> = arguments.iter().map(value_word).collect();
    let typed = |datum: &Datum| format!("{} {}", datum.shape.ty, value_word(datum));
    let call = |callee: &str, nth: usize| {
        format!("{}#{}", name_word(callee), (nth as u64).wrapping_add(1))
    };
    words.extend(world.known().iter().map(|known| match known {
        Known::Object { name, address, size } => {
            let address = address.map(|address| format!("@{address:#x}")).unwrap_or_default();
            format!("{}:size={size}{address}", name_word(name))
        }
        Known::Memory { name, offset, datum } => {
            format!("{}+{offset}={}", name_word(name), typed(datum))
        }
        Known::Result { callee, nth, datum } => format!("{}={}", call(callee, *nth), typed(datum)),
        Known::Call { callee, nth, conduct } => {
            let deeds = [
                (conduct.unwinds, "unwind"),
                (conduct.halts, "halt"),
                (conduct.clobbers, "clobber"),
            ];
            let deeds: Vec<&str> = deeds.into_iter().filter(|it| it.0).map(|it| it.1).collect();
            let deeds = if deeds.is_empty() { "nothing" } else { &deeds.join("+") };
            format!("{}:does={deeds}", call(callee, *nth))
        }
    }));
    words.extend((world.seed() != 0).then(|| format!("seed={}", world.seed())));
    words.extend(
        (options.fuel > USUAL_LIMIT).then(|| format!("limit={}", options.fuel.min(HIGHEST_LIMIT))),
    );
    words.extend(matches!(options.calls, Calls::Events).then(|| "calls=events".to_owned()));
    words.extend(options.at_start.then(|| "globals=initial".to_owned()));
    words
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || "@#._$-".contains(letter))
}

fn name_word(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { string_literal(name.as_bytes()) }
}

/// A pointer spells the name of its object, which may hold anything.
fn value_word(datum: &Datum) -> String {
    let is_odd = |lane: &Scalar| matches!(lane, Scalar::Pointer { object: Some(name), .. } if !is_plain(name));
    let text = datum.to_string();
    if datum.lanes.iter().any(is_odd) { string_literal(text.as_bytes()) } else { text }
}
