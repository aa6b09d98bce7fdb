//! A running solver, which may hang or die at any time.
//!
//! `easy_smt` could start it too, but then nothing could end it while it thinks, and its
//! complaints would land on the debugger's screen.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::sys;

pub struct Process {
    child: Child,
    commands: Sender<String>,
    replies: Receiver<String>,
}

pub enum Silence {
    Hung,
    Died,
}

const END: &str = "end-of-reply";
const LONGEST_REPLY: u64 = 1 << 24;

impl Process {
    pub fn start(program: &Path, arguments: &[&str]) -> io::Result<Process> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = sys::spawn_tied(&mut command)?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("piped");
        let (commands, to_send) = mpsc::channel::<String>();
        let (received, replies) = mpsc::channel();
        let process = Process { child, commands, replies };
        // Both writing and reading can block for good, so the caller does neither.
        thread::Builder::new().name("solver".into()).spawn(move || {
            let mut output = BufReader::new(output);
            for commands in to_send {
                input.write_all(format!("{commands}(echo \"{END}\")\n").as_bytes()).ok()?;
                received.send(read_reply(&mut output)?).ok()?;
            }
            Some(())
        })?;
        Ok(process)
    }

    /// Everything that the solver prints for `commands`.
    pub fn exchange(&self, commands: String, limit: Duration) -> Result<String, Silence> {
        self.commands.send(commands).map_err(|_| Silence::Died)?;
        self.replies.recv_timeout(limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => Silence::Hung,
            RecvTimeoutError::Disconnected => Silence::Died,
        })
    }
}

fn read_reply(output: &mut impl BufRead) -> Option<String> {
    let (mut reply, mut output) = (String::new(), output.take(LONGEST_REPLY));
    loop {
        let start = reply.len();
        if output.read_line(&mut reply).ok()? == 0 {
            return (!reply.is_empty()).then_some(format!("(error {reply})"));
        }
        if reply[start..].trim().trim_matches('"') == END {
            reply.truncate(start);
            return Some(reply);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
