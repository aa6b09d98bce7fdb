//! `--watch`: records again whenever the input file changes, or a file that its compiler reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::input::InputArgs;
use super::job::Job;
use crate::record::Recording;

/// Polling sees a file that an editor replaces as well as one that it overwrites.
const INTERVAL: Duration = Duration::from_millis(150);

pub type Stamp = Option<(SystemTime, u64)>;
type Stamps = BTreeMap<PathBuf, Stamp>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// `recorded` is the file's stamp from before it was first read, for `job`.
pub fn watch(input: InputArgs, job: &Job, recorded: Stamp) -> Receiver<Result<Recording>> {
    let (sender, receiver) = channel();
    let Some(path) = input.path.clone() else { return receiver };
    let mut recorded = Stamps::from([(path.clone(), recorded)]);
    follow(job, &mut recorded);
    std::thread::spawn(move || {
        let mut last = recorded.clone();
        loop {
            std::thread::sleep(INTERVAL);
            let now: Stamps = recorded.keys().map(|file| (file.clone(), stamp(file))).collect();
            // A file that is still being written differs from one look to the next.
            let is_settled = std::mem::replace(&mut last, now.clone()) == now;
            if is_settled && now[&path].is_some() && now != recorded {
                recorded = now;
                let start = |mut job: Job| {
                    follow(&job, &mut recorded);
                    (job.options.is_strict, job.options.shows_any_source) = (true, true);
                    job.start_quietly(None, || false)
                };
                if sender.send(input.job().and_then(start)).is_err() {
                    return;
                }
            }
        }
    });
    receiver
}

/// Adds the headers or modules that the job's source file now uses.
fn follow(job: &Job, stamps: &mut Stamps) {
    for file in job.source().into_iter().flat_map(|source| source.dependencies()) {
        stamps.entry(file).or_insert_with_key(|file| stamp(file));
    }
}
