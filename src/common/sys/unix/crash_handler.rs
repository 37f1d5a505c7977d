//! Has a worker that crashes write its stack to standard error, for its parent to read.
//!
//! Walking a damaged stack can fault or hang, so a copy of the process does that, with an alarm.
//! The worker itself then takes the very same signal as it would have without this handler.

use crate::common::sys::stack::FRAME_MARK;
use libc::{c_int, c_void, siginfo_t};
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering::SeqCst};

const SIGNALS: [c_int; 6] = [
    libc::SIGABRT,
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGTRAP,
];
const MAX_FRAMES: usize = 40;
/// Of a function's name, and of a library's path. A line then reaches a pipe in one piece.
const MAX_NAME_BYTES: usize = 1900;
const SPARE_STACK_BYTES: usize = 256 << 10;
const SECONDS_TO_WALK: u32 = 2;

/// For each signal, the action that the handler has replaced.
static REPLACED: [AtomicPtr<libc::sigaction>; SIGNALS.len()] =
    [const { AtomicPtr::new(null_mut()) }; SIGNALS.len()];

/// One of the values below. Many threads may crash at once, and only the first writes its stack.
static STATE: AtomicU8 = AtomicU8::new(NOT_INSTALLED);
const NOT_INSTALLED: u8 = 0;
const READY: u8 = 1;
const WRITING: u8 = 2;
const WRITTEN: u8 = 3;

/// Installs the handler. Drivers put their own over it as they start, so call this again often.
pub fn install() {
    if STATE.load(SeqCst) == NOT_INSTALLED {
        add_spare_stack();
    }
    let _ = STATE.fetch_update(SeqCst, SeqCst, |state| (state != WRITING).then_some(READY));
    let handler = on_crash as *const () as usize;
    for (signal, replaced) in SIGNALS.into_iter().zip(&REPLACED) {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the form of SA_SIGINFO.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(signal, null(), &mut action);
            if action.sa_sigaction == handler || !is_fatal(signal, &action) {
                continue;
            }
            replaced.store(Box::leak(action.into()), SeqCst);
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigfillset(&mut action.sa_mask);
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// LLVM's handlers run once, before the process dies. One that stays may be meant to go on, as
/// PoCL's does after a division by zero, so it is left in front.
fn is_fatal(signal: c_int, action: &libc::sigaction) -> bool {
    signal == libc::SIGABRT
        || action.sa_sigaction == libc::SIG_DFL
        || action.sa_flags & libc::SA_RESETHAND != 0
}

/// With it, the handler runs even when a compiler has used up this thread's stack.
fn add_spare_stack() {
    let stack = libc::stack_t {
        ss_sp: vec![0u8; SPARE_STACK_BYTES].leak().as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: SPARE_STACK_BYTES,
    };
    // SAFETY: the memory has that size, and is never freed.
    unsafe { libc::sigaltstack(&stack, null_mut()) };
}

extern "C" fn on_crash(signal: c_int, cause: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: these are plain system calls. Each pointer is to a live value, or to a leaked one.
    unsafe {
        let mut next: libc::sigaction = zeroed();
        if (STATE.compare_exchange(READY, WRITING, SeqCst, SeqCst)).is_ok() {
            write_stack_from_copy();
            STATE.store(WRITTEN, SeqCst);
            let index = SIGNALS.iter().position(|known| *known == signal);
            if let Some(replaced) = index.and_then(|index| REPLACED[index].load(SeqCst).as_ref()) {
                next = *replaced;
            }
        }
        while STATE.load(SeqCst) == WRITING {
            libc::poll(null_mut(), 0, 1);
        }
        libc::sigaction(signal, &next, null_mut());
        // It arrives when this handler returns. Unlike `raise`, this keeps the signal's cause.
        let (process, thread) = (libc::getpid(), libc::syscall(libc::SYS_gettid));
        if libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread, signal, cause) != 0 {
            libc::raise(signal);
        }
    }
}

fn write_stack_from_copy() {
    // SAFETY: the copy has memory of its own, and ends here. `fork` would take the allocator's
    // locks, which the crashed code may hold.
    unsafe {
        let copy = libc::syscall(libc::SYS_clone, 0usize, 0usize, 0usize, 0usize, 0usize);
        if copy == 0 {
            let mut alarm: libc::sigset_t = zeroed();
            libc::sigaddset(&mut alarm, libc::SIGALRM);
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_UNBLOCK, &alarm, null_mut());
            libc::alarm(SECONDS_TO_WALK);
            _Unwind_Backtrace(write_frame, &mut 0);
            libc::_exit(0);
        }
        if copy > 0 {
            libc::waitpid(copy as libc::pid_t, null_mut(), libc::__WALL);
        }
    }
}

// The unwinder that Rust's own panics use. Its standard library gives a stack only as text, and
// allocates for that.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, &mut usize) -> c_int,
        written: &mut usize,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, is_interrupted: &mut c_int) -> usize;
}

/// Writes each frame at once, since the next may be the one that cannot be read.
extern "C" fn write_frame(frame: *mut c_void, written: &mut usize) -> c_int {
    const GO_ON: c_int = 0;
    const STOP: c_int = 5;
    let mut is_interrupted = 0;
    // SAFETY: the frame is the unwinder's own.
    let address = unsafe { _Unwind_GetIPInfo(frame, &mut is_interrupted) };
    if address == 0 || *written == MAX_FRAMES {
        return STOP;
    }
    // The frames before the one that the signal interrupted are the handler's.
    if *written > 0 || is_interrupted != 0 {
        // A return address may lie just past the function that made the call.
        write_place(address - usize::from(is_interrupted == 0));
        *written += 1;
    }
    GO_ON
}

fn write_place(address: usize) {
    // SAFETY: zeros are a valid `Dl_info`, and stay there if the address is in no library.
    let place = unsafe {
        let mut place: libc::Dl_info = zeroed();
        libc::dladdr(address as *const c_void, &mut place);
        place
    };
    let mut line = [0; 2 * MAX_NAME_BYTES + 64];
    let mut rest = &mut line[..];
    let _ = write!(rest, "{FRAME_MARK}{:x}", address - place.dli_fbase as usize);
    for name in [place.dli_sname, place.dli_fname] {
        let _ = rest.write_all(b"\t");
        let _ = rest.write_all(start_of(name));
    }
    let _ = rest.write_all(b"\n");
    let unused = rest.len();
    let _ = rustix::io::write(rustix::stdio::stderr(), &line[..line.len() - unused]);
}

fn start_of(name: *const c_char) -> &'static [u8] {
    if name.is_null() {
        return &[];
    }
    // SAFETY: the name is the loader's, and the copy of the process unloads nothing.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    &name[..name.len().min(MAX_NAME_BYTES)]
}
