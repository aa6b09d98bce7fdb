//! Spells the way from a variable to some bytes in it, as C does: `w->corners[n].y`.

use crate::ir::NESTING_LIMIT;
use crate::lens::debug_node::DebugNode;
use crate::text::one_line;

/// An object of the source, and its type.
#[derive(Clone)]
pub struct Lvalue<'a> {
    text: String,
    ty: DebugNode<'a>,
    /// `text` is a pointer to the object, rather than the object.
    is_pointed_to: bool,
    /// A base class or an anonymous member, for which `text` names only what holds it.
    is_anonymous: bool,
}

/// How far into an object something lies.
#[derive(Clone, Default)]
pub struct Reach {
    pub bytes: i128,
    /// The indices that are not constants, each with its stride.
    pub indices: Vec<(String, i128)>,
    /// The size of what is meant. Otherwise it is the innermost thing that begins there.
    pub size: Option<u64>,
}

impl<'a> Lvalue<'a> {
    fn new(text: String, ty: DebugNode<'a>) -> Self {
        Lvalue { text, ty, is_pointed_to: false, is_anonymous: false }
    }

    pub fn variable(variable: &DebugNode<'a>) -> Option<Self> {
        let text = Some(one_line(variable.name())).filter(|name| !name.is_empty())?;
        Some(Lvalue::new(text, variable.follow("type")?.bare()?))
    }

    /// An object whose own name is not to be spelled, so that its fields read `x` and `[0]`.
    pub fn unnamed(ty: DebugNode<'a>) -> Self {
        Lvalue::new(String::new(), ty)
    }

    pub fn without_name(self) -> Self {
        Lvalue::unnamed(self.ty)
    }

    pub fn spell(&self) -> String {
        format!("{}{}", if self.is_pointed_to { "*" } else { "" }, self.text)
    }

    /// What lies at `reach` from where this pointer or reference points.
    pub fn behind(self, mut reach: Reach) -> Option<Self> {
        let ty = self.ty.base()?.bare()?;
        match self.ty.tag() {
            "pointer" => {}
            "reference" | "rvalue_reference" => return Lvalue { ty, ..self }.inside(reach),
            _ => return None,
        }
        let object = match reach.take_index(ty.bytes().into())?.as_str() {
            "0" => Lvalue { is_pointed_to: true, ..Lvalue::new(self.operand(), ty) },
            index => Lvalue::new(format!("{}[{index}]", self.operand()), ty),
        };
        object.inside(reach)
    }

    /// `None` if `reach` ends in padding, in the middle of a scalar, or in one of a union's members.
    pub fn inside(mut self, mut reach: Reach) -> Option<Self> {
        for _ in 0..NESTING_LIMIT {
            let has_arrived = reach.bytes == 0 && reach.indices.is_empty() && !self.is_anonymous;
            if has_arrived && reach.size == Some(self.ty.bytes().into()) {
                return Some(self);
            }
            let inner = match self.ty.tag() {
                "structure" | "class" => self.member(&mut reach),
                "array" => self.element(&mut reach),
                _ => None,
            };
            match inner {
                Some(inner) => self = inner,
                None => return (has_arrived && reach.size.is_none()).then_some(self),
            }
        }
        None
    }

    fn member(&self, reach: &mut Reach) -> Option<Self> {
        let (start, name, ty) =
            self.ty.members().into_iter().rev().find_map(|(start, member)| {
                let (start, ty) = (i128::from(start), member.base()?.bare()?);
                // An empty base class shares its byte with a field, and a last array may have any length.
                let is_empty = member.tag() == "inheritance" && ty.members().is_empty();
                let is_open = ty.tag() == "array" && ty.bytes() == 0;
                let holds = reach.bytes >= start
                    && (is_open || reach.bytes < start + i128::from(ty.bytes()));
                (holds && !is_empty).then(|| (start, one_line(member.name()), ty))
            })?;
        reach.bytes -= start;
        let joint = match self.is_pointed_to {
            _ if name.is_empty() => return Some(Lvalue { ty, is_anonymous: true, ..self.clone() }),
            _ if self.text.is_empty() => "",
            true => "->",
            false => ".",
        };
        Some(Lvalue::new(format!("{}{joint}{name}", self.text), ty))
    }

    fn element(&self, reach: &mut Reach) -> Option<Self> {
        let (ty, mut text) = (self.ty.base()?.bare()?, self.operand());
        for dimension in 1..=self.ty.dimensions().len().min(NESTING_LIMIT) {
            let stride = i128::from(ty.bytes()) * i128::from(self.ty.count_from(dimension));
            text += &format!("[{}]", reach.take_index(stride)?);
        }
        Some(Lvalue::new(text, ty))
    }

    /// The text, fit to stand before `[` or `->`.
    fn operand(&self) -> String {
        if self.is_pointed_to { format!("(*{})", self.text) } else { self.text.clone() }
    }
}

impl Reach {
    /// Takes out the whole elements of `stride` bytes, and spells their number.
    fn take_index(&mut self, stride: i128) -> Option<String> {
        let count = self.bytes.checked_div_euclid(stride)?;
        self.bytes = self.bytes.rem_euclid(stride);
        let own = self.indices.extract_if(.., |(_, scale)| *scale % stride == 0);
        let mut terms: Vec<String> = own
            .map(|(name, scale)| match scale / stride {
                1 => name,
                times => format!("{times}*{name}"),
            })
            .collect();
        if count != 0 || terms.is_empty() {
            terms.push(count.to_string());
        }
        Some(terms.join(" + ").replace("+ -", "- "))
    }
}
