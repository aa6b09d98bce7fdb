//! Chooses the library for a job, by starting a worker with each until one will do.

use std::path::Path;

use anyhow::Result;

use super::locate::{Library, installed_libraries, named_library, toolchain_library};
use super::process::{Poll, Worker};
use crate::protocol::{Event, Job, Refusal};
use crate::release::{self, Release};
use crate::sys::WorkerProcess;

/// How a worker took to its library and its module.
enum Reception {
    /// Also where it failed for a reason that no other library would mend.
    Accepted,
    Unfit(String),
    Unreadable {
        line: usize,
        message: String,
    },
}

/// The worker still has all its events to give. Also returns why libraries were passed over.
pub fn start(job: &mut Job, should_stop: &dyn Fn() -> bool) -> Result<(Worker, Vec<String>)> {
    if let Some(obstacle) = WorkerProcess::OBSTACLE {
        return Err(Refusal::Library(obstacle.to_owned()).into());
    }
    if let Some(path) = &job.options.llvm {
        job.library = named_library(path);
        return match attempt(job, should_stop)? {
            (_, Reception::Unfit(why)) => {
                Err(Refusal::Library(cannot_use(&job.library, &why)).into())
            }
            (worker, _) => Ok((worker, Vec::new())),
        };
    }
    let (mut passed_over, mut unfit) = (Vec::new(), Vec::new());
    // The library that read furthest gives the error, if none reads the module.
    let mut furthest: Option<(usize, Worker, Vec<String>)> = None;
    let mut least_major = 0;
    for library in candidates(job, &mut passed_over) {
        if library.major < least_major {
            continue;
        }
        job.library.clone_from(&library.path);
        match attempt(job, should_stop)? {
            (worker, Reception::Accepted) => return Ok((worker, passed_over)),
            (_, Reception::Unfit(why)) => {
                unfit.push(cannot_use(&library.path, &why));
                // A trace keeps this sentence, and need not tell where the user's files are.
                let name = library.path.file_name().unwrap_or_default();
                passed_over.push(cannot_use(name.as_ref(), &why));
            }
            (worker, Reception::Unreadable { line, message }) => {
                if furthest.as_ref().is_none_or(|(best, ..)| line > *best) {
                    furthest = Some((line, worker, passed_over.clone()));
                }
                let major = library.major;
                passed_over.push(format!(
                    "LLVM {major} cannot read this module, so a newer one runs it: {message}"
                ));
                least_major = major + 1;
            }
        }
    }
    match furthest {
        Some((_, worker, passed_over)) => Ok((worker, passed_over)),
        None => Err(Refusal::Library([unfit, vec![none_found()]].concat().join("\n")).into()),
    }
}

/// The toolchain's library comes first, unless the module says that it is newer. The others are
/// looked for only when they are needed.
fn candidates(job: &Job, notes: &mut Vec<String>) -> Box<dyn Iterator<Item = Library>> {
    let own = toolchain_library();
    // A plugin is built for one release, which is likely the toolchain's.
    let producer = producer(&job.input.bytes).filter(|_| job.options.plugins.is_empty());
    let Some((producer, own)) = producer.zip(own.as_ref()).filter(|(it, own)| *it > own.major)
    else {
        let others = [own.clone()].into_iter().flat_map(|own| installed_libraries(own.as_ref()));
        return Box::new(own.into_iter().chain(others));
    };
    let mut all = [vec![own.clone()], installed_libraries(Some(own))].concat();
    all.sort_by_key(|library| library.major < producer);
    if all[0] != *own {
        let older = own.major;
        notes.push(format!("clang {producer} made this module, so a newer LLVM than the toolchain's {older} runs it"));
    }
    Box::new(all.into_iter())
}

/// The release of the clang that `!llvm.ident` names, in text or in bitcode. Apple numbers its own.
fn producer(module: &[u8]) -> Option<u32> {
    const MARK: &[u8] = b"clang version ";
    let (before, rest) = module.split_at(memchr::memmem::rfind(module, MARK)?);
    let version = rest[MARK.len()..].utf8_chunks().next()?.valid();
    release::major(version).filter(|_| !before.ends_with(b"Apple "))
}

fn attempt(job: &Job, should_stop: &dyn Fn() -> bool) -> Result<(Worker, Reception)> {
    let mut worker = Worker::start(job)?;
    let (mut heard, mut has_library) = (Vec::new(), false);
    let reception = loop {
        let events = match worker.poll()? {
            Poll::Events(events) => events,
            // The caller finds the same, and says so.
            Poll::Idle if should_stop() || worker.started.elapsed() > job.options.timeout => {
                break Reception::Accepted;
            }
            Poll::Idle => continue,
            Poll::Ended(status) if has_library => {
                break Reception::Unreadable {
                    line: 0,
                    message: worker.process.last_words(status),
                };
            }
            Poll::Ended(status) => {
                let words = worker.process.last_words(status);
                break Reception::Unfit(format!("it failed irstep's start-up check: {words}"));
            }
        };
        has_library |= events.iter().any(|event| matches!(event, Event::Library { .. }));
        let reception = events.iter().find_map(|event| match event {
            Event::Refused(Refusal::Library(why)) => Some(Reception::Unfit(why.clone())),
            Event::Refused(Refusal::Parse { line, message, .. }) => {
                Some(Reception::Unreadable { line: line.unwrap_or(0), message: message.clone() })
            }
            Event::Refused(Refusal::Bitcode { message, .. }) => {
                Some(Reception::Unreadable { line: 0, message: message.clone() })
            }
            Event::Refused(_) | Event::Parsed { .. } | Event::Done(..) => Some(Reception::Accepted),
            _ => None,
        });
        heard.extend(events);
        if let Some(reception) = reception {
            break reception;
        }
    };
    worker.put_back(heard);
    Ok((worker, reception))
}

fn cannot_use(library: &Path, why: &str) -> String {
    format!("cannot use {}: {why}", library.display())
}

fn none_found() -> String {
    let (oldest, newest) = (Release::OLDEST, Release::NEWEST);
    format!(
        "found no LLVM library\n\
         irstep uses the one in a Rust toolchain from rustup: `rustup default stable`\n\
         or install LLVM {oldest} or later (Debian: `libllvm{oldest}`; conda-forge: `libllvm{newest}`)\n\
         if it is not found then, name it with `--llvm PATH`\n\
         saved traces and the built-in tours need no LLVM: try `irstep tour`"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_producer_is_read_from_text_or_bytes() {
        assert_eq!(producer(b"!0 = !{!\"Debian clang version 23.1.0 (3)\"}"), Some(23));
        assert_eq!(producer(b"\xff\x01clang version 24.0.0git\xfe"), Some(24));
        assert_eq!(producer(b"!\"Apple clang version 26.0.0\""), None);
        assert_eq!(producer(b"clang version "), None);
    }
}
