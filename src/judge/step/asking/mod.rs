//! Turns a claim about two states into a pair of small functions, and puts them to the prover.

mod branches;
mod facts;
mod graph;
mod oracle;
mod print;
mod question;

pub use oracle::{Hint, Method, Oracle, Reply, decide};
pub use question::{Bound, Given, Limit, Part, Question, Statement};

use super::reading::{Edit, Place, When, Window};
use crate::ir::Type;
use crate::trace::Id;
use graph::Graph;

/// What the new state must be shown to do as the old one does. Arrays have the old state first.
pub enum Goal<'a> {
    /// The second value refines the first.
    Value([Id; 2], &'a Type),
    /// The new line of a value refines its old line.
    Definition(Id, &'a Type),
    /// The same for an argument, as its attributes leave it.
    Argument([Id; 2], &'a Type, [String; 2]),
    /// The new lines refine the old ones, and so does the result of the last, if one is named.
    Lines(&'a Window, Option<([Id; 2], &'a Type)>),
    /// Both states take routes with the same end. With a phi, they also give it the same value.
    Routes([Vec<Way<'a>>; 2], Option<(Id, &'a Type)>),
    /// It holds in this round of its loop, if it held in the earlier ones.
    Bound(&'a Bound),
}

/// A way through blocks that passes no effect.
pub struct Way<'a> {
    pub hops: &'a [Hop],
    /// Equal ends have equal numbers.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hop {
    pub from: Id,
    pub to: Id,
    /// The branch that may go elsewhere.
    pub branch: Option<Id>,
}

/// A moment of the old code's run. What dominates it is known to hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub place: Place,
    /// At the end of a block, the successor that is taken.
    pub towards: Option<Id>,
}

/// How much of its surroundings a question takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Unchanged values are free.
    Changes,
    /// Their nearest definitions and attributes count.
    Definitions,
    /// So do dominating conditions, assumptions and accesses.
    Conditions,
    /// So do the inputs of phis, and the conditions on their edges.
    Phis,
    /// All of that, further back, and the bounds of loops. It is too slow for a verdict.
    Far,
}

impl Point {
    pub fn at(place: Place) -> Point {
        Point { place, towards: None }
    }

    pub fn on_edge(from: Id, to: Id) -> Point {
        Point { place: Place::end_of(from), towards: Some(to) }
    }
}

impl Reach {
    pub const ALL: [Reach; 5] =
        [Reach::Changes, Reach::Definitions, Reach::Conditions, Reach::Phis, Reach::Far];

    /// How many unchanged definitions deep it goes.
    fn depth(self) -> u8 {
        match self {
            Reach::Changes => 0,
            Reach::Definitions => 2,
            Reach::Conditions => 4,
            Reach::Phis => 5,
            Reach::Far => 8,
        }
    }

    /// How long a chain of conditions may be.
    fn links(self) -> usize {
        match self {
            Reach::Changes | Reach::Definitions => 0,
            Reach::Conditions | Reach::Phis => 1,
            Reach::Far => 3,
        }
    }

    fn scaled(self, limit: usize) -> usize {
        if self == Reach::Far { limit * 5 / 2 } else { limit }
    }
}

/// The question, and the old `freeze`s whose choice it leaves open.
/// Only a `freeze` among `choices` is given its meaning in the old code.
pub fn pose(
    edit: &Edit,
    goal: &Goal,
    point: Point,
    reach: Reach,
    choices: &[Id],
    bounds: &[Bound],
) -> Option<(Question, Vec<Id>)> {
    let mut graph = Graph::new(edit, point, reach, choices);
    graph.bounds = bounds;
    let results = match goal {
        Goal::Bound(bound) => {
            graph.hypothesis = Some(bound);
            Some([
                graph.keeps(bound, graph::NOW),
                graph.glue(&Type::Int(1), "or i1 true, true", &[]),
            ])
        }
        Goal::Value(values, ty) => Some(When::BOTH.map(|when| graph.root(values[when], when, ty))),
        Goal::Definition(id, ty) => Some(When::BOTH.map(|when| graph.define(*id, when, ty))),
        Goal::Argument(values, ty, attributes) => {
            for when in When::BOTH {
                let value = graph.root(values[when], when, ty);
                graph.observe(value, when, &attributes[when]);
            }
            None
        }
        Goal::Lines(window, result) => {
            graph.run(window);
            result.map(|(values, ty)| {
                When::BOTH.map(|when| match window.0[when].contains(&values[when]) {
                    true => graph.define(values[when], when, ty),
                    false => graph.root(values[when], when, ty),
                })
            })
        }
        Goal::Routes(ways, phi) => {
            let [old, new] = When::BOTH.map(|when| graph.outcome(&ways[when], when, *phi));
            Some([old?, new?])
        }
    };
    graph.grow()?;
    Some((print::question(&graph, results)?, graph.chosen))
}
