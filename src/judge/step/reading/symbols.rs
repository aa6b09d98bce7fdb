//! The functions, globals and attribute groups that lines name, each read once.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::attributes::Limits;
use super::{Edit, When};
use crate::ir::{Attribute, Global, Header, Module, Type};
use crate::trace::{Id, Kind, TextId};

#[derive(Default)]
pub struct Symbols {
    groups: Known<TextId, Arc<Group>>,
    headers: Known<(Id, TextId), Arc<Header>>,
    globals: Known<(Id, TextId), Option<Arc<Global>>>,
    sizes: Known<(usize, Type), Option<u64>>,
}

pub struct Group {
    pub limits: Limits,
    pub attributes: Vec<Attribute>,
    /// Without the attributes in quotes, which speak to the back end.
    pub text: String,
}

type Known<K, V> = RefCell<FxHashMap<K, V>>;

fn recall<K: Hash + Eq, V: Clone>(known: &Known<K, V>, key: K, read: impl FnOnce() -> V) -> V {
    known.borrow_mut().entry(key).or_insert_with(read).clone()
}

impl Edit<'_> {
    pub fn group_among(&self, operands: &[Id]) -> Option<Arc<Group>> {
        let id = *operands.iter().find(|&&id| self.trace.kind(id) == Kind::Attributes)?;
        let view = self.views[When::After];
        Some(recall(&self.memo.symbols.groups, view.content(id).template, || {
            let list = view.template(id).trim().trim_start_matches('{').trim_end_matches('}');
            let attributes = Header::parse(format!("declare void @f() {list}")).attributes.to_vec();
            let plain = attributes.iter().filter(|it| !it.text.starts_with('"'));
            let text = plain.map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
            Group { limits: Limits::of(&attributes), attributes, text }.into()
        }))
    }

    /// Its attribute group may be out of date: [`Edit::group_among`] gives the current one.
    pub fn header(&self, id: Id) -> Option<Arc<Header>> {
        let view = self.hindsight.unwrap_or(self.views[When::After]);
        let key =
            (self.trace.kind(id) == Kind::Function).then(|| (id, view.content(id).template))?;
        Some(recall(&self.memo.symbols.headers, key, || Header::parse(view.line(id)).into()))
    }

    /// None for an alias or an ifunc. Its initializer may be out of date.
    pub fn variable(&self, id: Id) -> Option<Arc<Global>> {
        let view = self.views[When::After];
        let key = (self.trace.kind(id) == Kind::Global).then(|| (id, view.content(id).template))?;
        recall(&self.memo.symbols.globals, key, || {
            let global = Module::parse(view.line(id)).globals().next();
            global.filter(|global| matches!(&*global.kind, "global" | "constant"))
        })
    }

    /// The bytes that an access of this type covers.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        let key = (self.views[When::After].section().index, ty.clone());
        recall(&self.memo.symbols.sizes, key, || {
            self.module().layout(ty).filter(|layout| !layout.scalable).map(|it| it.store_size)
        })
    }

    /// A metadata node, as it is written in place.
    pub fn node_text(&self, node: Id) -> String {
        let line = self.views[When::After].line(node);
        line.split_once(" = ").map_or("", |(_, text)| text).to_owned()
    }

    /// The function's attributes that change what its instructions mean, with a space before each.
    pub fn modes(&self) -> String {
        let modes = ["null_pointer_is_valid", "strictfp", "denormal", "vscale_range"];
        let group = self.group_among(self.views[When::After].content(self.function).operands);
        let attributes = group.iter().flat_map(|group| &group.attributes);
        let chosen = attributes.filter(|it| modes.iter().any(|mode| it.name.starts_with(mode)));
        chosen.flat_map(|it| [" ", &it.text]).collect()
    }

    pub fn is_null_valid(&self) -> bool {
        self.modes().contains("null_pointer_is_valid")
    }
}
