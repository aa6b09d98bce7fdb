//! Lists that only their own kind of id can index.

use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};

use super::{Rewrite, RewriteId, Step};

/// An id that is a position in a list.
pub trait Numbered: Copy + Ord {
    fn at(index: usize) -> Self;

    fn position(self) -> usize;

    fn next(self) -> Self {
        Self::at(self.position() + 1)
    }

    fn previous(self) -> Option<Self> {
        self.position().checked_sub(1).map(Self::at)
    }
}

/// The ids from `start` up to, but without, `end`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ids<I> {
    pub start: I,
    pub end: I,
}

impl<I: Numbered> Ids<I> {
    pub fn new(start: I, end: I) -> Self {
        Ids { start, end }
    }

    pub fn is_empty(&self) -> bool {
        self.start >= self.end
    }

    pub fn contains(&self, id: I) -> bool {
        self.start <= id && id < self.end
    }
}

impl<I: Numbered> Iterator for Ids<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        let next = Numbered::next(self.start);
        (self.start < self.end).then(|| std::mem::replace(&mut self.start, next))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.end.position().saturating_sub(self.start.position());
        (length, Some(length))
    }
}

impl<I: Numbered> DoubleEndedIterator for Ids<I> {
    fn next_back(&mut self) -> Option<I> {
        self.end = self.end.previous().filter(|_| self.start < self.end)?;
        Some(self.end)
    }
}

impl<I: Numbered> ExactSizeIterator for Ids<I> {}

pub struct Table<I, T>(Vec<T>, PhantomData<I>);

impl<I: Numbered, T> Table<I, T> {
    pub fn push(&mut self, row: T) {
        self.0.push(row);
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.position())
    }

    /// The id that the next row takes.
    pub fn end(&self) -> I {
        I::at(self.0.len())
    }

    pub fn ids(&self) -> Ids<I> {
        self.ids_from(I::at(0))
    }

    pub fn ids_from(&self, start: I) -> Ids<I> {
        Ids::new(start, self.end())
    }

    pub fn with_ids(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        self.ids().zip(&self.0)
    }

    /// Searches by halving, so the rows for which `holds` is true must come first.
    pub fn first_where_not(&self, holds: impl FnMut(&T) -> bool) -> I {
        I::at(self.0.partition_point(holds))
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<I, T> Deref for Table<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I: Numbered, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.position()]
    }
}

impl<I: Numbered, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.position()]
    }
}

impl<I: Numbered, T> Index<Ids<I>> for Table<I, T> {
    type Output = [T];

    fn index(&self, ids: Ids<I>) -> &[T] {
        &self.0[ids.start.position()..ids.end.position()]
    }
}

/// The step must not be the input.
impl Index<Step> for Table<RewriteId, Rewrite> {
    type Output = Rewrite;

    fn index(&self, step: Step) -> &Rewrite {
        &self.0[step.0 - 1]
    }
}

impl<'a, I, T> IntoIterator for &'a Table<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
