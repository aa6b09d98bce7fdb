//! Terms, and the SMT solver that says whether one can be true.

mod arithmetic;
mod dialect;
mod logic;
mod process;
mod script;
mod slices;
mod term;
#[cfg(test)]
mod tests;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use dialect::Dialect;
use process::{Process, Silence};
use script::Script;
pub use term::{FALSE, Op, TRUE, Term, Terms, Traits};

/// A solver's program, and the answers that it gave. Clones share them.
#[derive(Clone)]
pub struct Solvers {
    program: PathBuf,
    dialect: Dialect,
    memory: Arc<Mutex<Replies>>,
    least_limit: Duration,
}

/// By the hash of the question's text, with the time that was allowed.
type Replies = FxHashMap<[u8; 32], (Reply, Duration)>;

/// One thread's own solver, which starts at the first new question.
pub struct Solver {
    solvers: Solvers,
    process: Option<Process>,
}

/// Can `goal` be true?
pub struct Question<'a> {
    pub goal: Term,
    /// The terms whose values are wanted if it can. None may be chosen or a witness.
    pub wanted: &'a [Term],
    /// Otherwise floating-point operations are unknown functions, which is far quicker.
    pub exact_floats: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Never,
    /// With the wanted values. A boolean is 0 or 1.
    Possible(Arc<[BigUint]>),
    Undecided,
    Failed(String),
}

/// How long a solver may overrun its own limit before it is killed.
const GRACE: Duration = Duration::from_millis(500);

impl Solvers {
    /// The first of z3, bitwuzla and cvc5 that is on `PATH`.
    pub fn find() -> Option<Solvers> {
        let path = env::var_os("PATH")?;
        let places = Dialect::ALL.into_iter().flat_map(|dialect| {
            let name = format!("{}{}", dialect.name(), env::consts::EXE_SUFFIX);
            // A relative entry would run a program from beside someone else's trace.
            let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
            folders.map(move |folder| folder.join(&name))
        });
        places.into_iter().find(|place| place.is_file()).map(|place| Solvers::at(&place))
    }

    /// The file's name says which solver it is.
    pub fn at(program: &Path) -> Solvers {
        Solvers {
            program: program.into(),
            dialect: Dialect::of(program),
            memory: Arc::default(),
            least_limit: Duration::ZERO,
        }
    }

    #[cfg(test)]
    pub fn allowed_at_least(self, least_limit: Duration) -> Solvers {
        Solvers { least_limit, ..self }
    }

    fn memory(&self) -> MutexGuard<'_, Replies> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Solver {
    pub fn new(solvers: Solvers) -> Solver {
        Solver { solvers, process: None }
    }

    pub fn ask(&mut self, terms: &Terms, question: &Question, limit: Duration) -> Reply {
        let script = script::write(terms, question);
        let key = hmac_sha256::Hash::hash([&*script.problem, &script.request].concat().as_bytes());
        let limit = limit.max(self.solvers.least_limit);
        if let Some((reply, allowed)) = self.solvers.memory().get(&key)
            && (*reply != Reply::Undecided || *allowed >= limit)
        {
            return reply.clone();
        }
        let widths: Vec<_> = question.wanted.iter().map(|&term| terms.width(term).max(1)).collect();
        let was_running = self.process.is_some();
        let mut reply = self.solve(&script, &widths, limit);
        if was_running && matches!(reply, Reply::Failed(_)) {
            reply = self.solve(&script, &widths, limit);
        }
        self.solvers.memory().insert(key, (reply.clone(), limit));
        reply
    }

    /// The process is kept only after a clean exchange.
    fn solve(&mut self, script: &Script, widths: &[u32], limit: Duration) -> Reply {
        let Solvers { program, dialect, .. } = &self.solvers;
        let failed = |what: &str| Reply::Failed(format!("{} {what}", dialect.name()));
        let commands = dialect.pose(script, self.process.is_none(), limit);
        let start = || Process::start(program, dialect.arguments());
        let process = match self.process.take().map_or_else(start, Ok) {
            Ok(process) => process,
            Err(error) => return failed(&format!("could not be started: {error}")),
        };
        let exchange = |commands| match process.exchange(commands, limit.saturating_add(GRACE)) {
            Ok(text) => Ok(text),
            Err(Silence::Hung) => Err(Reply::Undecided),
            Err(Silence::Died) => Err(failed("ended without an answer")),
        };
        let strange = |text: &str| {
            let words: String = text.trim().chars().take(120).collect();
            failed(&format!("answered `{}`", words.escape_debug()))
        };
        let reply = exchange(commands).and_then(|text| match text.trim() {
            "unsat" => Ok(Reply::Never),
            "unknown" | "timeout" => Ok(Reply::Undecided),
            "sat" if widths.is_empty() => Ok(Reply::Possible([].into())),
            "sat" => {
                let text = exchange(script.request.clone())?;
                read_values(&text, widths).map(Reply::Possible).ok_or_else(|| strange(&text))
            }
            text if text.contains("canceled") || text.contains("memory") => Err(Reply::Undecided),
            text => Err(strange(text)),
        });
        self.process = reply.is_ok().then_some(process);
        reply.unwrap_or_else(|reply| reply)
    }
}

/// Splits the number at the end of the text. Its last bit is padding.
fn read_values(text: &str, widths: &[u32]) -> Option<Arc<[BigUint]>> {
    let (_, literal) = text.rsplit_once('#').filter(|_| !text.contains("(error"))?;
    let (base, digits) = literal.trim_end_matches([')', ' ', '\r', '\n']).split_at_checked(1)?;
    let joined = BigUint::parse_bytes(digits.as_bytes(), if base == "x" { 16 } else { 2 })?;
    let mut end = widths.iter().sum::<u32>() + 1;
    let values = widths.iter().map(|&width| {
        end -= width;
        (&joined >> end) & ((BigUint::from(1u8) << width) - 1u8)
    });
    Some(values.collect())
}
