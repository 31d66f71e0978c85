//! A running outside program. Nothing that it starts outlives this value, or this process.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use inarow_base::text::excerpt;
use inarow_base::{Cancel, IoContext};
use inarow_engines::{EngineError, Forfeit};
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::options::Options;
use super::pipes::Pipes;
use crate::wire::Lines;

/// How often a wait looks for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const TIME_TO_END: Duration = Duration::from_millis(1000);
const MOST_LOGGED_BYTES: usize = 256 << 20;

pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    guard: Option<Child>,
    pipes: Pipes,
    lines: Lines,
    log: Option<File>,
    logged: usize,
    cancel: Cancel,
}

pub(super) fn forfeit(kind: Forfeit, detail: impl Into<String>) -> EngineError {
    EngineError::Forfeit { kind, detail: detail.into() }
}

/// Starts a shell that kills the process group once our end of its pipe closes. That covers the
/// deaths in which no destructor runs, such as `kill -9`. On Windows the job object does this.
fn guard(group: u32) -> Option<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"read _; kill -s KILL -- "-$0""#, &group.to_string()]);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    cfg!(unix).then(|| command.spawn().ok()).flatten()
}

impl Process {
    pub fn launch(options: &Options) -> Result<Process, EngineError> {
        let open = |path| File::options().create(true).append(true).open(path).writing(path);
        let log = options.log.as_deref().map(open).transpose()?;
        let mut command = CommandWrap::with_new(&options.program, |command| {
            command.args(&options.arguments).current_dir(&options.folder);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let started = command.spawn().and_then(|mut child| {
            let ends = child.stdin().take().zip(child.stdout().take());
            let (input, output) = ends.ok_or_else(|| io::Error::other("it has no pipes"))?;
            Ok((Pipes::new(input, output)?, child))
        });
        let (pipes, child) = started.map_err(|cause| {
            inarow_base::Error::failed(format!(
                "cannot start {}: {cause}",
                options.program.display()
            ))
        })?;
        Ok(Process {
            guard: guard(child.id()),
            child,
            pipes,
            lines: Lines::default(),
            log,
            logged: 0,
            cancel: options.cancel.clone(),
        })
    }

    fn record(&mut self, arrow: char, line: &str) {
        if let Some(log) = self.log.as_mut().filter(|_| self.logged < MOST_LOGGED_BYTES) {
            let entry = format!("{} {arrow} {}\n", self.child.id(), excerpt(line, usize::MAX));
            self.logged += entry.len();
            // A log that cannot be written is no reason to lose the game.
            let _ = log.write_all(entry.as_bytes());
        }
    }

    fn crash(&mut self) -> EngineError {
        let deadline = Instant::now() + POLL_INTERVAL;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        match self.child.try_wait() {
            Ok(Some(status)) => forfeit(Forfeit::Crash, format!("the program ended ({status})")),
            _ => forfeit(Forfeit::Crash, "the program closed its pipes, or stopped reading"),
        }
    }

    /// Sends commands in one write.
    pub fn send(&mut self, lines: &[String]) -> Result<(), EngineError> {
        lines.iter().for_each(|line| self.record('>', line));
        self.pipes.write((lines.join("\r\n") + "\r\n").as_bytes()).map_err(|_| self.crash())
    }

    /// The next line, or `None` at the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<String>, EngineError> {
        let mut buffer = [0; 4096];
        loop {
            if let Some(line) = self.lines.pop() {
                self.record('<', &line);
                return Ok(Some(line));
            }
            self.cancel.check()?;
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Ok(None);
            };
            match self.pipes.read(&mut buffer, left.min(POLL_INTERVAL)) {
                Some([]) => return Err(self.crash()),
                Some(bytes) => self.lines.feed(bytes),
                // A helper that the program started may hold the pipe open after its death.
                None if matches!(self.child.try_wait(), Ok(Some(_))) => return Err(self.crash()),
                None => {}
            }
        }
    }

    /// Asks it to end, and gives it a moment to do so.
    pub fn end(mut self) {
        let deadline = Instant::now() + TIME_TO_END;
        if self.send(&["END".to_owned()]).is_ok() {
            while let Ok(Some(_)) = self.receive(deadline) {}
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Errors here mean that it is gone already.
        let _ = self.child.start_kill();
        if let Some(guard) = &mut self.guard {
            let _ = guard.kill().and_then(|()| guard.wait());
        }
        let _ = self.child.wait();
    }
}
