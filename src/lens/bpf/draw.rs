//! Draws a chain as a stack, from its base down to its last access.

use unicode_width::UnicodeWidthStr;

use super::chain::{Chain, Outcome};
use super::link::Link;
use super::relocation::Question;
use super::sites::Sites;
use super::{notes, source};
use crate::text::{Ink, Picture, Row};

const HEADINGS: &str = " index offset align";
/// Below this width, the alignment is left out.
const ROOMY: usize = 64;

/// `chains` are questions about one field, and share one stack.
pub fn stack<'a>(picture: &mut Picture, sites: &Sites<'a>, chains: &[Chain<'a>], width: usize) {
    let Some(chain) = chains.first() else { return };
    let key = Some(chain.site.key);
    let title = picture.row(key).add(Ink::Strong, source::expression(sites, chain));
    let about = match (chain.links.last(), &chain.root) {
        (Some(link), _) => link.spell_field(),
        (_, Some(root)) if chain.enumerator.is_some() => root.spell(0),
        _ => String::new(),
    };
    title.add(Ink::Type, format!("   {about}"));
    let place = source::location(sites, chain.site);
    if let Some(place) = place.filter(|place| title.width() + place.width() + 2 <= width) {
        title.pad_to(width - place.width()).add(Ink::Dim, place);
    }
    outcome(picture, sites, chain, width);
    if let Some(warning) = notes::warning(chain) {
        picture.say(key, Ink::Warning, 1, width, &warning);
    }
    if !chain.links.is_empty() {
        frames(picture, sites, chain, width);
        ruler(picture, chains, width, sites.module.data_layout().big_endian);
    }
    for (place, other) in chains.iter().enumerate().skip(1) {
        if chains[..place].iter().all(|drawn| drawn.outcome != other.outcome) {
            outcome(picture, sites, other, width);
        }
    }
    for hop in source::hops(sites, chain) {
        let Some(reader) = hop.reader else { continue };
        let (read, by) = (source::expression(sites, &hop.chain), source::helper(sites, reader));
        let through = hop.chain.relocation().map_or(String::new(), |it| format!(" through {it}"));
        let said =
            format!("Earlier hop: {read}, read by {}{through}", by.as_deref().unwrap_or("a load"));
        picture.say(Some(hop.chain.site.key), Ink::Plain, 1, width, &said);
    }
    for note in notes::notes(sites, chain) {
        picture.say(key, Ink::Dim, 1, width, &note);
    }
}

fn outcome(picture: &mut Picture, sites: &Sites, chain: &Chain, width: usize) {
    let key = Some(chain.site.key);
    let (verb, ink, relocation) = match &chain.outcome {
        Outcome::Predicted(relocation) => ("predicted", Ink::Accent, relocation),
        Outcome::Made(relocation) => ("LLVM made", Ink::Good, relocation),
        Outcome::Plain(why) => {
            return picture.say(key, Ink::Warning, 1, width, &format!("No relocation: {why}."));
        }
        Outcome::Aborts(guilty, why) => {
            let call = sites.keyed(*guilty).and_then(|call| call.name.as_deref()).unwrap_or("?");
            let said = format!("The pass will abort at %{call}: {why}.");
            return picture.say(Some(*guilty), Ink::Bad, 1, width, &said);
        }
    };
    let value = relocation.value().map_or(String::new(), |value| format!(" = {value}"));
    let meaning = format!("   {}{value}", relocation.question().words());
    let row = picture.row(key).add(Ink::Dim, format!(" {verb} ")).add(ink, relocation.to_string());
    if row.width() + meaning.width() <= width {
        row.add(Ink::Plain, meaning);
    } else {
        picture.row(key).pad_to(8).add(Ink::Plain, meaning);
    }
}

fn frames<'a>(picture: &mut Picture, sites: &Sites<'a>, chain: &Chain<'a>, width: usize) {
    let headings = if width < ROOMY { HEADINGS.trim_end_matches(" align") } else { HEADINGS };
    let labels: Vec<String> =
        chain.links.iter().enumerate().map(|(depth, link)| label(depth, link)).collect();
    let types: Vec<String> = chain.links.iter().map(type_through_typedefs).collect();
    let widest = |texts: &[String]| texts.iter().map(|text| text.width() + 2).max().unwrap_or(0);
    let root = chain.links[0].container.spell(0)
        + &if chain.skipped == 0 { String::new() } else { format!(" [{}]", chain.skipped) };
    let name = |link: &Link| Some(format!("%{}", sites.keyed(link.key?)?.name.as_ref()?));
    let values = chain.links.iter().map(name);
    let values = [chain.base.map(ToString::to_string)].into_iter().chain(values);
    let values: Vec<String> = values.map(Option::unwrap_or_default).collect();
    let value_columns = widest(&values).min(width / 6).max(1);
    let room = width.saturating_sub(1 + value_columns + headings.len());
    let room = room.min((widest(&labels) + widest(&types)).max(root.width()));
    let label_columns = widest(&labels).min(room * 3 / 4);
    let start = |row: &mut Row, value: &str| {
        _ = row.pad_to(1).cell(Ink::Plain, value, value_columns - 1).add(Ink::Plain, " ")
    };

    let row =
        picture.row(chain.base.and_then(|base| sites.function.defining(base)).map(|it| it.key));
    start(row, &values[0]);
    row.cell(Ink::Type, &root, room).add(Ink::Dim, headings);
    let offsets = chain.offsets();
    for (place, link) in chain.links.iter().enumerate() {
        let row = picture.row(link.key.or(Some(chain.site.key)));
        start(row, &values[place + 1]);
        row.cell(Ink::Strong, &labels[place], label_columns).cell(
            Ink::Type,
            &types[place],
            room - label_columns,
        );
        row.add(Ink::Number, format!("{:>6}{:>7}", link.index, format!("+{}", offsets[place])));
        if width >= ROOMY {
            row.add(Ink::Dim, format!("{:>6}", link.align.map_or("-".into(), |it| it.to_string())));
        }
    }
}

fn label(depth: usize, link: &Link) -> String {
    let step = match link.member() {
        None => format!("[{}]", link.index),
        Some(name) if name.is_empty() => "(anonymous)".into(),
        Some(name) => format!(".{name}"),
    };
    format!("{}└ {step}", " ".repeat(depth.min(6)))
}

fn type_through_typedefs(link: &Link) -> String {
    let typedef =
        link.field().and_then(|field| field.ty.unqualified()).filter(|ty| ty.tag() == "typedef");
    match typedef.and_then(|ty| ty.bare()) {
        Some(bare) => format!("{} ({})", link.spell_field(), bare.spell(0)),
        None => link.spell_field(),
    }
}

/// Shows a bitfield in its word, or any other field in the root.
fn ruler(picture: &mut Picture, chains: &[Chain], width: usize, is_big_endian: bool) -> Option<()> {
    let chain = chains.first()?;
    let link = chain.links.last()?;
    let field = link.field()?;
    let (left, right, total, span) = if field.ty.is_bitfield() {
        let answer =
            |asked| chains.iter().find(|it| it.question() == Some(asked))?.relocation()?.value();
        let made = || u32::try_from(answer(Question::ByteSize)?).ok()?.checked_mul(8);
        let word = link
            .storage(&field)
            .ok()
            .map(|(_, bits)| bits)
            .or_else(made)
            .filter(|&bits| bits > 0)?;
        let (word, first, bits) =
            (u64::from(word), u64::from(field.first_bit % word), u64::from(field.bits));
        let from_top = if is_big_endian { first } else { word.checked_sub(first + bits)? };
        let low = word.checked_sub(from_top + bits)?;
        (
            format!("bit {}", word - 1),
            format!("0  bits {low}..{}", low + bits),
            word,
            from_top..from_top + bits,
        )
    } else {
        let size = u64::from(chain.root.as_ref()?.bare()?.bytes());
        let offset = u64::from(*chain.offsets().last()?);
        let start = offset - offset.checked_rem(size)?;
        let end = offset + u64::from(field.bits / 8);
        (
            format!("byte {start}"),
            format!("{}  bytes {offset}..{end}", start + size),
            size,
            offset - start..end - start,
        )
    };
    let cells = (width.saturating_sub(left.len() + right.len() + 5) as u64).min(64).min(total);
    let first = (span.start * cells / total).min(cells.checked_sub(1)?);
    let last = (span.end * cells).div_ceil(total).clamp(first + 1, cells);
    let run = |mark: &str, count: u64| mark.repeat(count as usize);
    let row =
        picture.row(Some(chain.site.key)).add(Ink::Dim, format!(" {left} [{}", run(".", first)));
    row.add(Ink::Accent, run("#", last - first));
    row.add(Ink::Dim, format!("{}] {right}", run(".", cells - last)));
    Some(())
}
