//! Collects what the verifier says about an invalid module.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::lexer::{TokenKind, tokens};
use crate::trace::{Outcome, RunId, Status, TypePattern, VerifierLog};

pub struct VerifierLogBuilder {
    status: Status,
    /// The trace's number for each metadata number that the verifier prints.
    numbers: FxHashMap<u32, u32>,
    /// By function index; `None` for the module.
    said: BTreeMap<Option<usize>, Vec<u8>>,
    signatures: BTreeMap<String, Vec<TypePattern>>,
}

impl VerifierLogBuilder {
    pub fn new(status: Status, numbers: Vec<(u32, u32)>) -> VerifierLogBuilder {
        let numbers = numbers.into_iter().collect();
        VerifierLogBuilder { status, numbers, said: BTreeMap::new(), signatures: BTreeMap::new() }
    }

    pub fn add(&mut self, function: Option<usize>, words: &[u8]) {
        self.said.entry(function).or_default().extend_from_slice(words);
    }

    pub fn add_signature(&mut self, name: String, types: Vec<TypePattern>) {
        self.signatures.insert(name, types);
    }

    /// `outcome` is how the worker ended, which is a crash if the verifier could not print the module.
    pub fn complete(self, outcome: Outcome, run: Option<RunId>) -> Outcome {
        let mut log = VerifierLog {
            run,
            is_cut_short: outcome.status != self.status,
            ..VerifierLog::default()
        };
        for (function, words) in &self.said {
            let text = String::from_utf8_lossy(words)
                .lines()
                .map(|line| self.renumber(line) + "\n")
                .collect();
            match *function {
                Some(index) => log.functions.push((index, text)),
                None => log.module = text,
            }
        }
        log.signatures = self.signatures;
        log.signatures.retain(|name, _| log.module.contains(name));
        let tag = format!(", !{}", VerifierLog::TAG);
        let untagged =
            log.module.lines().map(|line| line.split_once(&tag).map_or(line, |(line, _)| line));
        let message = untagged.collect::<Vec<_>>().join("\n");
        Outcome { status: self.status, message, verifier: Some(log), ..outcome }
    }

    fn renumber(&self, line: &str) -> String {
        let (mut renumbered, mut copied) = (String::new(), 0);
        for token in tokens(line).filter(|token| token.kind == TokenKind::MetadataId) {
            if let Some(number) =
                token.text[1..].parse().ok().and_then(|printed| self.numbers.get(&printed))
            {
                renumbered += &format!("{}!{number}", &line[copied..token.start]);
                copied = token.end();
            }
        }
        renumbered + &line[copied..]
    }
}
