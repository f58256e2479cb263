//! Running a reader under a cap on memory and time, where nothing that it does can end the program.
//!
//! On Linux it runs in a fork, which needs no program to start and so serves any host: the window,
//! a test or Python. Only the forking thread lives on there, so the work must not use rayon.
//! Elsewhere it runs on a thread, which is given up when its time is over.

use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use swarmfloor_base::progress::Progress;

const STACK_BYTES: usize = 64 << 20;
const POLL: Duration = Duration::from_millis(20);
/// How many times its seconds the work may last on a busy machine.
const PATIENCE: u64 = 6;
const DAMAGED: &str = "it is damaged, or holds something that the reader fails on";

#[derive(Clone, Copy)]
pub(crate) struct Cap {
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) bytes: u64,
    /// Of processor time.
    pub(crate) seconds: u64,
}

impl Cap {
    fn too_slow(self) -> String {
        let seconds = self.seconds;
        format!("reading it takes more than the limit of {seconds} s")
    }

    /// Fails once the work is cancelled or overdue.
    fn check(self, start: Instant, progress: &Progress) -> Result<()> {
        let is_in_time = start.elapsed().as_secs() < PATIENCE * self.seconds;
        ensure!(is_in_time, self.too_slow());
        progress.stage("Reading the drawing")
    }
}

/// The bytes that `work` returns.
pub(crate) fn run(
    cap: Cap,
    progress: &Progress,
    work: impl FnOnce() -> Vec<u8> + Send + 'static,
) -> Result<Vec<u8>> {
    let thread = thread::Builder::new().stack_size(STACK_BYTES);
    // A fuzzer has to see inside the work, and has caps of its own.
    #[cfg(target_os = "linux")]
    if !cfg!(fuzzing) {
        let progress = progress.clone();
        let parent = thread.spawn(move || forked::run(cap, &progress, work))?;
        return parent.join().map_err(|_| anyhow!(DAMAGED))?;
    }
    let (start, (sender, receiver)) = (Instant::now(), std::sync::mpsc::channel());
    thread.spawn(move || sender.send(panic::catch_unwind(AssertUnwindSafe(work))))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return result.map_err(|_| anyhow!(DAMAGED)),
            Err(_) => cap.check(start, progress)?,
        }
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod forked {
    use std::io::{self, ErrorKind, Read, Write};
    use std::os::unix::net::UnixStream;

    use anyhow::bail;
    use swarmfloor_base::files::MIB;
    use swarmfloor_base::host_room;

    use super::*;

    pub(super) fn run(
        cap: Cap,
        progress: &Progress,
        work: impl FnOnce() -> Vec<u8>,
    ) -> Result<Vec<u8>> {
        let room = cap.bytes.min(host_room::free_bytes());
        let (mut ours, mut theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(POLL))?;
        // SAFETY: the child uses only the allocator, which the C library keeps whole across a fork,
        // and what `work` owns. It leaves by `_exit`, so nothing of the parent's is dropped.
        let id = unsafe { libc::fork() };
        if id == 0 {
            let sent = panic::catch_unwind(AssertUnwindSafe(|| {
                drop(ours);
                confine(room, cap.seconds);
                theirs.write_all(&work())
            }));
            // SAFETY: it only ends the process.
            unsafe { libc::_exit(i32::from(!matches!(sent, Ok(Ok(()))))) }
        }
        ensure!(id > 0, io::Error::last_os_error());
        drop(theirs);
        let mut child = Child { id, status: None };
        let (start, mut bytes) = (Instant::now(), Vec::new());
        let status = loop {
            // Another fork may hold the socket open too, so its end is not waited for.
            let ended = child.wait(libc::WNOHANG);
            match (ours.read_to_end(&mut bytes), ended) {
                (Err(error), _) if error.kind() != ErrorKind::WouldBlock => bail!(error),
                (_, Some(status)) => break status,
                (Ok(_), None) => break child.wait(0).unwrap_or_default(),
                (Err(_), None) => cap.check(start, progress)?,
            }
        };
        match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
            None if libc::WEXITSTATUS(status) == 0 => Ok(bytes),
            Some(libc::SIGXCPU) => bail!(cap.too_slow()),
            Some(libc::SIGSEGV) => {
                bail!("its parts nest too deep, or refer to each other in a loop")
            }
            Some(libc::SIGABRT | libc::SIGKILL) => bail!(
                "reading it takes more than the limit of {} MiB of memory",
                room / MIB
            ),
            _ => bail!(DAMAGED),
        }
    }

    fn confine(bytes: u64, seconds: u64) {
        let limits = [
            (
                libc::RLIMIT_AS,
                host_room::address_space_and_data().map(|[used, _]| used + bytes),
            ),
            (libc::RLIMIT_CPU, Some(seconds)),
            (libc::RLIMIT_CORE, Some(0)),
        ];
        // SAFETY: the calls take plain values and a struct of their own type, and touch only this
        // process. With its usual handler gone, a stack's overflow is told from a failed allocation.
        unsafe {
            for (resource, most) in limits {
                let mut limit: libc::rlimit = std::mem::zeroed();
                libc::getrlimit(resource, &raw mut limit);
                limit.rlim_cur = limit.rlim_cur.min(most.unwrap_or(u64::MAX));
                libc::setrlimit(resource, &raw const limit);
            }
            libc::signal(libc::SIGSEGV, libc::SIG_DFL);
            libc::signal(libc::SIGABRT, libc::SIG_DFL);
            libc::close(libc::STDERR_FILENO);
        }
    }

    /// Dropping it ends it.
    struct Child {
        id: libc::pid_t,
        status: Option<i32>,
    }

    impl Child {
        fn wait(&mut self, options: i32) -> Option<i32> {
            while self.status.is_none() {
                let mut status = 0;
                // SAFETY: it only reports, into an integer.
                match unsafe { libc::waitpid(self.id, &raw mut status, options) } {
                    0 => break,
                    -1 if io::Error::last_os_error().kind() == ErrorKind::Interrupted => {}
                    // A host that reaps its own children leaves no status, and the bytes decide.
                    _ => self.status = Some(status),
                }
            }
            self.status
        }
    }

    impl Drop for Child {
        fn drop(&mut self) {
            if self.wait(libc::WNOHANG).is_none() {
                // SAFETY: the child has not been reaped, so the id is still its own.
                unsafe { libc::kill(self.id, libc::SIGKILL) };
                self.wait(0);
            }
        }
    }

    #[cfg(test)]
    mod tests {
        use std::hint::black_box;

        use super::*;

        const CAP: Cap = Cap {
            bytes: 256 * MIB,
            seconds: 1,
        };

        fn nest(depth: u64) -> u64 {
            match black_box(depth) {
                u64::MAX => 0,
                _ => black_box(nest(depth + 1)) + 1,
            }
        }

        #[test]
        fn work_that_fails_in_any_way_is_an_error_that_names_the_way() {
            type Work = fn() -> Vec<u8>;
            let failures: [(Work, &str); 4] = [
                (|| black_box(vec![1; 1 << 30]), "256 MiB"),
                (|| vec![nest(0) as u8], "nest too deep"),
                (
                    || vec![(0..u64::MAX).all(|at| black_box(true) || at == 0).into()],
                    "1 s",
                ),
                (|| panic::resume_unwind(Box::new(())), "damaged"),
            ];
            for (work, cause) in failures {
                let said = super::super::run(CAP, &Progress::default(), work).unwrap_err();
                assert!(said.to_string().contains(cause), "{said}");
            }
            let bytes = super::super::run(CAP, &Progress::default(), || vec![7; 5 << 20]);
            assert!(bytes.unwrap() == vec![7; 5 << 20]);
        }

        #[test]
        fn cancelling_ends_the_work() {
            let progress = Progress::default();
            progress.cancel();
            let idle = || {
                thread::sleep(Duration::from_secs(600));
                Vec::new()
            };
            let error = super::super::run(CAP, &progress, idle).unwrap_err();
            assert_eq!(error.to_string(), "cancelled");
        }
    }
}
