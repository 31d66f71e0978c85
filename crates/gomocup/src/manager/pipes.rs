//! A child's pipes with timeouts. On Unix they are polled, which saves a thread switch a line.

pub(super) use imp::Pipes;

#[cfg(unix)]
mod imp {
    use std::io::{self, Read, Write};
    use std::process::{ChildStdin, ChildStdout};
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    pub struct Pipes(ChildStdin, ChildStdout);

    impl Pipes {
        pub fn new(input: ChildStdin, output: ChildStdout) -> io::Result<Pipes> {
            rustix::io::ioctl_fionbio(&input, true)?;
            Ok(Pipes(input, output))
        }

        /// Fails, and never waits, when the child has left a whole pipe unread.
        pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
            self.0.write_all(bytes)
        }

        /// `None` when nothing came in time, and no bytes at the end of the output.
        pub fn read<'a>(&mut self, buffer: &'a mut [u8], wait: Duration) -> Option<&'a [u8]> {
            let wait = Timespec::try_from(wait).ok()?;
            poll(&mut [PollFd::new(&self.1, PollFlags::IN)], Some(&wait))
                .ok()
                .filter(|&ready| ready > 0)?;
            let length = self.1.read(buffer).unwrap_or(0);
            Some(&buffer[..length])
        }
    }
}

#[cfg(not(unix))]
mod imp {
    use std::io::{self, Read, Write};
    use std::process::{ChildStdin, ChildStdout};
    use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
    use std::time::Duration;

    pub struct Pipes(SyncSender<Vec<u8>>, Receiver<Vec<u8>>);

    impl Pipes {
        pub fn new(mut input: ChildStdin, mut output: ChildStdout) -> io::Result<Pipes> {
            let ((to_child, outgoing), (incoming, from_child)) =
                (sync_channel::<Vec<u8>>(64), sync_channel(64));
            std::thread::spawn(move || {
                outgoing.iter().try_for_each(|bytes| input.write_all(&bytes))
            });
            std::thread::spawn(move || {
                let mut buffer = [0; 1024];
                while let Ok(length @ 1..) = output.read(&mut buffer)
                    && incoming.send(buffer[..length].to_vec()).is_ok()
                {}
            });
            Ok(Pipes(to_child, from_child))
        }

        pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
            self.0.try_send(bytes.to_vec()).map_err(io::Error::other)
        }

        pub fn read<'a>(&mut self, buffer: &'a mut [u8], wait: Duration) -> Option<&'a [u8]> {
            let bytes = match self.1.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => return None,
                other => other.unwrap_or_default(),
            };
            buffer[..bytes.len()].copy_from_slice(&bytes);
            Some(&buffer[..bytes.len()])
        }
    }
}
