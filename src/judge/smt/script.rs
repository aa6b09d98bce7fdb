//! Writes a question in SMT-LIB. Names count up in the order of use, so questions that differ only
//! in their names get the same text, and no text from the IR reaches the solver.

use std::fmt::Write;

use easy_smt::{Context, ContextBuilder, SExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Question;
use super::term::{Node, Op, Term, Terms, Traits};
use crate::ir::FloatKind;
use crate::semantics::{Binary, Compare, FloatOp, Rounding};

pub struct Script {
    /// The declarations and the assertion.
    pub problem: String,
    /// The `get-value` command, if any value is wanted.
    pub request: String,
    pub has_quantifiers: bool,
    pub has_floats: bool,
}

struct Writer<'a> {
    terms: &'a Terms,
    smt: Context,
    exact_floats: bool,
    declarations: String,
    names: FxHashMap<Term, SExpr>,
    functions: FxHashMap<(Op, u32, Vec<u32>), SExpr>,
    /// The variables of `forall` and of `exists`.
    bound: [Vec<SExpr>; 2],
    /// What the results of floating-point operations are: first those under `forall`.
    definitions: [Vec<SExpr>; 2],
}

pub fn write(terms: &Terms, question: &Question) -> Script {
    let mut writer = Writer {
        terms,
        smt: ContextBuilder::new().build().expect("it starts no program"),
        exact_floats: question.exact_floats,
        declarations: String::new(),
        names: FxHashMap::default(),
        functions: FxHashMap::default(),
        bound: Default::default(),
        definitions: Default::default(),
    };
    let mut assertion = writer.with_lets(&[question.goal], |writer| {
        let smt = &writer.smt;
        let all = |parts: &[SExpr]| smt.and_many(parts.iter().copied().chain([smt.true_()]));
        let [chosen, plain] = &writer.definitions;
        match chosen.len() + plain.len() {
            0 => writer.names[&question.goal],
            _ => smt.and(all(plain), smt.imp(all(chosen), writer.names[&question.goal])),
        }
    });
    for (word, variables) in [("exists", &writer.bound[1]), ("forall", &writer.bound[0])] {
        if !variables.is_empty() {
            let variables = writer.smt.display(writer.smt.list(variables.clone()));
            assertion = format!("({word} {variables} {assertion})");
        }
    }
    let has_floats = writer.definitions.iter().any(|each| !each.is_empty());
    let mut request = String::new();
    if !question.wanted.is_empty() {
        // One long bit vector is the answer that solvers print most alike.
        let joined = writer.with_lets(question.wanted, |writer| {
            let bits = question.wanted.iter().map(|term| match terms.width(*term) {
                0 => writer.call("ite", &[writer.names[term], writer.bit(1), writer.bit(0)]),
                _ => writer.names[term],
            });
            writer.call("concat", &bits.chain([writer.bit(0)]).collect::<Vec<_>>())
        });
        request = format!("(get-value ({joined}))\n");
    }
    Script {
        problem: format!("{}(assert {assertion})\n", writer.declarations),
        request,
        has_quantifiers: writer.bound.iter().any(|variables| !variables.is_empty()),
        has_floats,
    }
}

impl Writer<'_> {
    /// Names each part of `roots` around `body`. The nest may be deep, so it is put together as text.
    fn with_lets(&mut self, roots: &[Term], body: impl FnOnce(&Self) -> SExpr) -> String {
        let (mut layers, mut depths) = (Vec::<Vec<SExpr>>::new(), FxHashMap::default());
        for term in self.terms.parts(roots, &mut FxHashSet::default()) {
            let node = self.terms.node(term);
            let is_variable = self.is_variable(&node);
            if is_variable && self.names.contains_key(&term) {
                continue;
            }
            let value = self.spell(term, &node);
            if is_variable || node.operands.is_empty() {
                self.names.insert(term, value);
                continue;
            }
            let below = node.operands.iter().filter_map(|operand| depths.get(operand));
            let depth = below.map(|depth| depth + 1).max().unwrap_or(0);
            let name = self.smt.atom(format!("t{}", depths.len()));
            depths.insert(term, depth);
            self.names.insert(term, name);
            layers.resize(layers.len().max(depth + 1), Vec::new());
            layers[depth].push(self.smt.list(vec![name, value]));
        }
        let mut text = String::new();
        for layer in &layers {
            _ = write!(text, "(let {} ", self.smt.display(self.smt.list(layer.clone())));
        }
        format!("{text}{}{}", self.smt.display(body(self)), ")".repeat(layers.len()))
    }

    fn is_variable(&self, node: &Node) -> bool {
        match node.op {
            Op::Free(..) => node.operands.is_empty(),
            Op::Float(op, kind) => {
                let to = if let FloatOp::Convert(to) = op { to } else { kind };
                self.exact_floats && op != FloatOp::Rem && format(kind).and(format(to)).is_some()
            }
            _ => false,
        }
    }

    fn spell(&mut self, term: Term, node: &Node) -> SExpr {
        let operands: Vec<_> = node.operands.iter().map(|operand| self.names[operand]).collect();
        let word = match node.op {
            Op::True => return self.smt.true_(),
            Op::Number(value) => return self.indexed(&format!("bv{value}"), &[node.width]),
            Op::Frozen => return operands[0],
            Op::Extract(low) => {
                return self
                    .apply(self.indexed("extract", &[low + node.width - 1, low]), &operands);
            }
            Op::SignExtend => {
                let added = node.width - self.terms.width(node.operands[0]);
                return self.apply(self.indexed("sign_extend", &[added]), &operands);
            }
            Op::Float(op, kind) if self.is_variable(node) => {
                let result = self.variable(term);
                let definition = self.float(op, kind, result, &operands);
                let is_plain = !self.terms.has(term, Traits::CHOSEN);
                self.definitions[usize::from(is_plain)].push(definition);
                return result;
            }
            Op::Free(..) if operands.is_empty() => return self.variable(term),
            Op::Free(..) | Op::Float(..) => {
                let function = self.function(node);
                return self.apply(function, &operands);
            }
            Op::Not => "not",
            Op::All => "and",
            Op::Choose => "ite",
            Op::Concat => "concat",
            Op::Compare(Compare::Eq) => "=",
            Op::Compare(Compare::Ult) => "bvult",
            Op::Compare(Compare::Slt) => "bvslt",
            Op::Binary(op) => binary_word(op),
        };
        self.call(word, &operands)
    }

    fn variable(&mut self, term: Term) -> SExpr {
        let name = self.smt.atom(format!("v{}", self.declarations.len() + self.bound_count()));
        let sort = self.sort(self.terms.width(term));
        match [Traits::CHOSEN, Traits::WITNESS].map(|traits| self.terms.has(term, traits)) {
            [true, _] => self.bound[0].push(self.smt.list(vec![name, sort])),
            [_, true] => self.bound[1].push(self.smt.list(vec![name, sort])),
            _ => self.declare(name, Vec::new(), sort),
        }
        name
    }

    fn bound_count(&self) -> usize {
        self.bound.iter().map(Vec::len).sum()
    }

    fn function(&mut self, node: &Node) -> SExpr {
        let widths: Vec<_> = node.operands.iter().map(|&each| self.terms.width(each)).collect();
        let key = (node.op, node.width, widths);
        if let Some(&name) = self.functions.get(&key) {
            return name;
        }
        let name = self.smt.atom(format!("f{}", self.functions.len()));
        let sorts = key.2.iter().map(|&width| self.sort(width)).collect();
        self.declare(name, sorts, self.sort(node.width));
        self.functions.insert(key, name);
        name
    }

    fn declare(&mut self, name: SExpr, parameters: Vec<SExpr>, sort: SExpr) {
        let command = self.call("declare-fun", &[name, self.smt.list(parameters), sort]);
        _ = writeln!(self.declarations, "{}", self.smt.display(command));
    }

    /// Says that `result` holds the bits of the operation's result.
    fn float(&self, op: FloatOp, kind: FloatKind, result: SExpr, operands: &[SExpr]) -> SExpr {
        let to = |word, kind| self.indexed(word, &format(kind).unwrap_or_default());
        let read = |bits, kind| self.apply(to("to_fp", kind), &[bits]);
        let rounded = |function, mode: &str| {
            let floats = operands.iter().map(|&bits| read(bits, kind));
            self.apply(
                function,
                &[self.smt.atom(mode)].into_iter().chain(floats).collect::<Vec<_>>(),
            )
        };
        let named = |word: &str, mode| rounded(self.smt.atom(word), mode);
        let value = match op {
            FloatOp::ToInt { signed, width } => {
                let word = if signed { "fp.to_sbv" } else { "fp.to_ubv" };
                return self.smt.eq(result, rounded(self.indexed(word, &[width]), "RTZ"));
            }
            FloatOp::Convert(other) => {
                return self.smt.eq(read(result, other), rounded(to("to_fp", other), "RNE"));
            }
            FloatOp::FromInt { signed } => {
                let word = if signed { "to_fp" } else { "to_fp_unsigned" };
                self.apply(to(word, kind), &[self.smt.atom("RNE"), operands[0]])
            }
            FloatOp::Add => named("fp.add", "RNE"),
            FloatOp::Sub => named("fp.sub", "RNE"),
            FloatOp::Mul => named("fp.mul", "RNE"),
            FloatOp::Div => named("fp.div", "RNE"),
            FloatOp::Fma => named("fp.fma", "RNE"),
            FloatOp::Sqrt => named("fp.sqrt", "RNE"),
            FloatOp::Round(rounding) => named("fp.roundToIntegral", rounding_word(rounding)),
            FloatOp::Rem => return self.smt.true_(),
        };
        self.smt.eq(read(result, kind), value)
    }

    fn sort(&self, width: u32) -> SExpr {
        if width == 0 { self.smt.bool_sort() } else { self.indexed("BitVec", &[width]) }
    }

    fn bit(&self, value: u8) -> SExpr {
        self.smt.atom(format!("#b{value}"))
    }

    fn indexed(&self, word: &str, indices: &[u32]) -> SExpr {
        let indices = indices.iter().map(|&index| self.smt.numeral(index));
        self.call("_", &[self.smt.atom(word)].into_iter().chain(indices).collect::<Vec<_>>())
    }

    fn call(&self, word: &str, operands: &[SExpr]) -> SExpr {
        self.apply(self.smt.atom(word), operands)
    }

    fn apply(&self, function: SExpr, operands: &[SExpr]) -> SExpr {
        self.smt.list([&[function], operands].concat())
    }
}

/// The bits of the exponent and of the significand, if the format is one of IEEE's.
fn format(kind: FloatKind) -> Option<[u32; 2]> {
    match kind {
        FloatKind::Half => Some([5, 11]),
        FloatKind::BFloat => Some([8, 8]),
        FloatKind::Float => Some([8, 24]),
        FloatKind::Double => Some([11, 53]),
        FloatKind::Fp128 => Some([15, 113]),
        FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
    }
}

fn binary_word(op: Binary) -> &'static str {
    match op {
        Binary::Add => "bvadd",
        Binary::Sub => "bvsub",
        Binary::Mul => "bvmul",
        Binary::UDiv => "bvudiv",
        Binary::SDiv => "bvsdiv",
        Binary::URem => "bvurem",
        Binary::SRem => "bvsrem",
        Binary::Shl => "bvshl",
        Binary::LShr => "bvlshr",
        Binary::AShr => "bvashr",
        Binary::And => "bvand",
        Binary::Or => "bvor",
        Binary::Xor => "bvxor",
    }
}

fn rounding_word(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::Even => "RNE",
        Rounding::Away => "RNA",
        Rounding::Up => "RTP",
        Rounding::Down => "RTN",
        Rounding::Zero => "RTZ",
    }
}
