//! Running one git process to its end, or for as long as there is patience.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

const MAX_OUTPUT_BYTES: usize = 128 << 20;

pub fn run(command: &mut Command, input: &[u8], patience: Duration) -> io::Result<Output> {
    let deadline = Instant::now() + patience;
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut git = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let streams = exchange(&mut git, input, deadline);
    if streams.is_err() {
        let _ = git.kill();
    }
    let status = git.wait()?;
    streams.map(|[stdout, stderr]| Output { status, stdout, stderr })
}

/// Feeds the process and drains both of its outputs at once, since it may block on any of the three.
fn exchange(git: &mut Child, mut input: &[u8], deadline: Instant) -> io::Result<[Vec<u8>; 2]> {
    let mut stdin = git.stdin.take().map(nonblocking).transpose()?;
    let mut outputs =
        [git.stdout.take().map(nonblocking).transpose()?, git.stderr.take().map(nonblocking).transpose()?];
    let mut printed = [Vec::new(), Vec::new()];
    while outputs.iter().any(Option::is_some) {
        let readable = outputs.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut pipes: Vec<_> = readable.chain(stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
        let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        poll(&mut pipes, Timespec::try_from(left).ok().as_ref())?;
        if let Some(pipe) = &mut stdin {
            match pipe.write(input) {
                Ok(written) if written < input.len() => input = &input[written..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                _ => stdin = None,
            }
        }
        for (output, bytes) in outputs.iter_mut().zip(&mut printed) {
            let Some(pipe) = output else { continue };
            match pipe.take((MAX_OUTPUT_BYTES - bytes.len()) as u64).read_to_end(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Ok(_) if bytes.len() == MAX_OUTPUT_BYTES => return Err(io::Error::other("it printed too much")),
                ended => *output = ended.map(|_| None)?,
            }
        }
    }
    Ok(printed)
}

fn nonblocking(pipe: impl Into<OwnedFd> + AsFd) -> io::Result<std::fs::File> {
    rustix::io::ioctl_fionbio(&pipe, true)?;
    Ok(pipe.into().into())
}
