//! Starts a child at a cost that does not depend on the scheduler's size.
//!
//! The child must tell its watchdog who it is before it runs, for which `posix_spawn` has no hook. The standard library
//! has one, but then uses `fork`, which copies the page tables and makes every page fault at its next write. So on Linux
//! the child borrows the scheduler's memory until `exec`, just as it does inside `posix_spawn`.
#![expect(unsafe_code, reason = "these calls must come between the making of a process and its `exec`")]

use std::convert::Infallible;
use std::ffi::{CString, OsStr, c_char};
use std::fs::File;
use std::io::{self, Cursor, PipeWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{SigSet, SigmaskHow};
use nix::unistd::{self, ForkResult, Pid};

use super::launch::{Launch, SHELL};

const DEFAULT_PATH: &str = "/usr/bin:/bin";
const LAST_SIGNAL: libc::c_int = 64;

/// Starts a child that leads a new session, and writes its id to `lifeline` before anything else. [`reap`] must follow.
pub(super) fn spawn(launch: &Launch, mut lifeline: &PipeWriter) -> io::Result<Pid> {
    let (mut image, input) = (Image::of(launch)?, File::open("/dev/null")?);
    let folder = launch.folder.as_ref().map(c_string).transpose()?;
    let (mut failure, mut failure_writer) = io::pipe()?;
    // None of the scheduler's handlers may run in the child.
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let mut enter = || -> io::Result<Infallible> {
        let mut line = Cursor::new([0; 16]);
        writeln!(line, "{}", unistd::setsid()?)?;
        lifeline.write_all(&line.get_ref()[..line.position() as usize])?;
        unistd::dup2_stdin(&input)?;
        unistd::dup2_stdout(&launch.output)?;
        unistd::dup2_stderr(&launch.output)?;
        folder.as_deref().map_or(Ok(()), unistd::chdir)?;
        launch.account.as_ref().map_or(Ok(()), |account| account.assume())?;
        reset_signals();
        mask.thread_set_mask()?;
        Err(image.execute().into())
    };
    let child = || {
        let Err(error) = enter();
        let _ = failure_writer.write_all(&error.raw_os_error().unwrap_or(libc::EIO).to_ne_bytes());
    };
    // SAFETY: `child` makes async-signal-safe calls, and writes only to its own stack and to `image`. One that changes
    // its user gets a copy of the memory: that user must not share root's, and libc would change our threads' user too.
    let started = unsafe { if launch.account.is_some() { in_a_copy(child) } else { in_our_memory(child) } };
    mask.thread_set_mask()?;
    let (id, mut code) = (started?, [0; 4]);
    // A successful `exec` closes the other end.
    drop(failure_writer);
    if failure.read_exact(&mut code).is_err() {
        return Ok(id);
    }
    let _ = reap(id);
    Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code)))
}

/// Blocks until the child has ended.
pub(super) fn reap(id: Pid) -> io::Result<ExitStatus> {
    let mut status = 0;
    loop {
        // SAFETY: it writes only to `status`. The wrapper in nix would lose a death by a real-time signal.
        match Errno::result(unsafe { libc::waitpid(id.as_raw(), &raw mut status, 0) }) {
            Ok(_) => return Ok(ExitStatus::from_raw(status)),
            Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// Runs `child` in a new process, which ends if it returns.
///
/// # Safety
///
/// `child` must not allocate, lock or panic.
unsafe fn in_a_copy(mut child: impl FnMut()) -> nix::Result<Pid> {
    // SAFETY: the caller vouches for `child`.
    unsafe {
        if let ForkResult::Parent { child: id } = unistd::fork()? {
            return Ok(id);
        }
        child();
        libc::_exit(127)
    }
}

/// The same without the copy. This thread stands still until the child has called `exec` or ended.
///
/// # Safety
///
/// As for [`in_a_copy`], and `child` must write to nothing that another thread uses.
#[cfg(target_os = "linux")]
unsafe fn in_our_memory(mut child: impl FnMut()) -> nix::Result<Pid> {
    use nix::sched::{CloneFlags, clone};

    let (mut stack, flags) = (vec![0; 64 * 1024], CloneFlags::CLONE_VM | CloneFlags::CLONE_VFORK);
    let body = Box::new(|| {
        child();
        127
    });
    // SAFETY: the caller vouches for `child`, whose few frames fit `stack`, and `CLONE_VFORK` keeps both alive.
    unsafe { clone(body, &mut stack, flags, Some(libc::SIGCHLD)) }
}

#[cfg(not(target_os = "linux"))]
use in_a_copy as in_our_memory;

/// Drops the signals that were sent to the scheduler's group, and its handlers. What it ignores stays ignored, as under
/// `nohup`, apart from the SIGPIPE that every Rust program ignores.
fn reset_signals() {
    for signal in 1..=LAST_SIGNAL {
        // SAFETY: no handler is installed, and a number that is no signal is refused.
        unsafe {
            if libc::signal(signal, libc::SIG_IGN) != libc::SIG_IGN || signal == libc::SIGPIPE {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
}

/// All that `execve` takes, laid out beforehand.
struct Image {
    /// Where the program may be, by the child's own `PATH`.
    candidates: Vec<CString>,
    /// The shell, and then the command line.
    arguments: Strings,
    environment: Strings,
}

impl Image {
    fn of(launch: &Launch) -> io::Result<Self> {
        let program = &launch.program;
        let candidates = if program.is_empty() || program.contains('/') {
            vec![c_string(program)?]
        } else {
            let path = launch.environment.get(OsStr::new("PATH")).map_or(DEFAULT_PATH.as_ref(), OsStr::new);
            std::env::split_paths(path).map(|folder| c_string(folder.join(program))).collect::<io::Result<_>>()?
        };
        let arguments = [SHELL, program].into_iter().chain(launch.arguments.iter().map(String::as_str));
        let variables = launch.environment.iter().map(|(name, value)| [&**name, value].join(OsStr::new("=")));
        Ok(Self { candidates, arguments: Strings::of(arguments)?, environment: Strings::of(variables)? })
    }

    /// Does what `execvp` would, if it did not go by the scheduler's `PATH`. It returns only if that fails.
    fn execute(&mut self) -> Errno {
        let execute = |program, arguments: &[*const c_char]| {
            // SAFETY: each pointer is to a string that `self` owns, and both lists end with a null.
            unsafe { libc::execve(program, arguments.as_ptr(), self.environment.pointers.as_ptr()) };
            Errno::last()
        };
        let (arguments, mut failure) = (&mut self.arguments.pointers, Errno::ENOENT);
        for candidate in &self.candidates {
            match execute(candidate.as_ptr(), &arguments[1..]) {
                // A script without a `#!` line.
                Errno::ENOEXEC => {
                    arguments[1] = candidate.as_ptr();
                    return execute(arguments[0], arguments);
                }
                Errno::EACCES => failure = Errno::EACCES,
                Errno::ENOENT | Errno::ENOTDIR | Errno::ESTALE | Errno::ENODEV | Errno::ETIMEDOUT => {}
                other => return other,
            }
        }
        failure
    }
}

/// A list of strings as C has it.
struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl Strings {
    fn of(texts: impl Iterator<Item: AsRef<OsStr>>) -> io::Result<Self> {
        let owned: Vec<_> = texts.map(c_string).collect::<io::Result<_>>()?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect(), _owned: owned })
    }
}

fn c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref().as_bytes())?)
}
