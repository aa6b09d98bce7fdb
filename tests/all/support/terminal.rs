//! Drives a program in a pseudo-terminal, and waits for what its screen shows.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};
use vt100::{MouseProtocolMode, Parser, Screen};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: Parser,
    written: Vec<u8>,
    /// The terminal's modes before the program started.
    modes: String,
}

impl Terminal {
    /// Takes the program, arguments and environment of `command`.
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Terminal {
        let pty = native_pty_system().openpty(size(columns, rows)).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(env!("CARGO_MANIFEST_DIR").as_ref()));
        builder.env("TERM", "xterm-256color");
        builder.env("IRSTEP_CONFIG", "/dev/null");
        builder.env_remove("NO_COLOR");
        builder.env_remove("COLORTERM");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let modes = modes(&*pty.master);
        let child = pty.slave.spawn_command(builder).unwrap();
        let mut reader = pty.master.try_clone_reader().unwrap();
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..length].to_vec());
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        let parser = Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        Terminal { child, master: pty.master, keyboard, output, parser, written: Vec::new(), modes }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Columns and rows count from 0.
    pub fn click(&mut self, column: u16, row: u16) -> &mut Self {
        let place = format!("\x1b[<0;{};{}", column + 1, row + 1);
        self.press(&format!("{place}M{place}m"))
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.master.resize(size(columns, rows)).unwrap();
        self
    }

    /// Sends a signal, such as `TERM`, to the program.
    pub fn signal(&mut self, name: &str) -> &mut Self {
        let script = format!("kill -{name} {}", self.process_id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        self
    }

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// All that has been read from the program, control codes too.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.written).into_owned()
    }

    pub fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contents().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Screen) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self.screen()) {
            let read = self.read(deadline);
            assert!(
                read.is_ok(),
                "{read:?} waiting for {what:?} on:\n{}",
                self.screen().contents()
            );
        }
        self
    }

    /// Waits for the program to end, and checks that it left the terminal as it found it.
    #[track_caller]
    pub fn ends(&mut self) -> ExitStatus {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline).is_ok() {}
        assert!(Instant::now() < deadline, "still running:\n{}", self.screen().contents());
        let status = self.child.wait().unwrap();
        self.assert_restored();
        status
    }

    #[track_caller]
    pub fn assert_restored(&self) {
        assert!(!self.screen().alternate_screen() && !self.screen().hide_cursor());
        assert_eq!(self.screen().mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(modes(&*self.master), self.modes);
    }

    fn read(&mut self, deadline: Instant) -> Result<(), RecvTimeoutError> {
        let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
        self.parser.process(&bytes);
        self.written.extend(bytes);
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
        }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn modes(master: &dyn MasterPty) -> String {
    let termios = master.get_termios().unwrap();
    format!("{:?} {:?} {:?}", termios.input_flags, termios.output_flags, termios.local_flags)
}
