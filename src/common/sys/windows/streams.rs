//! The parent's ends of a worker's pipes.
//!
//! Windows cannot wait on several anonymous pipes, or on one for a limited time. So threads carry
//! the link's bytes, and the pipes of what is printed are looked into from time to time. Those have
//! no thread, because all that was printed before a reply must be known when the reply is.

use super::checked;
use crate::common::sys::MAX_PIPED_BYTES;
use crate::common::sys::muting::Muting;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

/// The usual 4 KiB would stall a kernel that prints much, until the next look.
const PIPE_BYTES: u32 = MAX_PIPED_BYTES as u32 / 2;
const PIECE_BYTES: usize = 1 << 16;

pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: both pointers are to live handles, which on success are new and have no other owner.
    unsafe {
        checked(CreatePipe(&mut reader, &mut writer, null(), PIPE_BYTES))?;
        let reader = PipeReader::from_raw_handle(reader);
        Ok((reader, PipeWriter::from_raw_handle(writer)))
    }
}

/// The parent's end of the connection to a worker. Its threads end when the worker does.
pub struct LinkToWorker {
    requests: Sender<Vec<u8>>,
    replies: Receiver<Vec<u8>>,
    unread: RefCell<VecDeque<u8>>,
}

impl LinkToWorker {
    pub fn new(mut writer: PipeWriter, mut reader: PipeReader) -> io::Result<Self> {
        let (requests, to_write) = mpsc::channel::<Vec<u8>>();
        let write_all = move || to_write.iter().try_for_each(|it| writer.write_all(&it));
        thread::Builder::new().spawn(write_all)?;
        let (was_read, replies) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let mut piece = vec![0; PIECE_BYTES];
            while let Ok(length @ 1..) = reader.read(&mut piece) {
                if was_read.send(piece[..length].to_vec()).is_err() {
                    break;
                }
            }
        })?;
        Ok(LinkToWorker {
            requests,
            replies,
            unread: RefCell::default(),
        })
    }

    /// It takes all bytes at once. A worker that does not read them is then late with its reply.
    pub fn write_within(&self, bytes: &[u8], _limit: Duration) -> io::Result<usize> {
        match self.requests.send(bytes.into()) {
            Ok(()) => Ok(bytes.len()),
            Err(_) => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// Says whether bytes have come within `limit`, or the worker has hung up.
    pub fn wait(&self, limit: Duration) -> bool {
        let mut unread = self.unread.borrow_mut();
        if unread.is_empty() {
            match self.replies.recv_timeout(limit) {
                Ok(piece) => unread.extend(piece),
                Err(RecvTimeoutError::Timeout) => return false,
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        true
    }
}

/// It gives what [`LinkToWorker::wait`] has found, which is nothing after a hang-up.
impl Read for &LinkToWorker {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.unread.borrow_mut().read(bytes)
    }
}

/// A worker's standard output or standard error.
pub struct PrintedStream {
    pipe: PipeReader,
    muting: RefCell<Muting>,
    unread: RefCell<VecDeque<u8>>,
}

impl PrintedStream {
    pub fn new(pipe: PipeReader) -> Self {
        PrintedStream {
            pipe,
            muting: RefCell::default(),
            unread: RefCell::default(),
        }
    }

    /// Takes all that is in the pipe, and says whether there is something to read.
    pub fn has_bytes(&self) -> bool {
        let mut unread = self.unread.borrow_mut();
        if unread.is_empty() {
            let mut piece = vec![0; self.bytes_in_pipe()];
            if (&self.pipe).read_exact(&mut piece).is_ok() {
                unread.extend(self.muting.borrow_mut().kept(&piece));
            }
        }
        !unread.is_empty()
    }

    /// It stays 0 if the pipe is closed.
    fn bytes_in_pipe(&self) -> usize {
        let (pipe, mut count) = (self.pipe.as_raw_handle(), 0);
        // SAFETY: the handle is open, and the only pointer that is not null is to a live number.
        unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut count, null_mut()) };
        count as usize
    }
}

/// It gives what [`PrintedStream::has_bytes`] has found.
impl Read for &PrintedStream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.unread.borrow_mut().read(bytes)
    }
}
