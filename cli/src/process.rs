//! Runs compilers in a directory of our own, which goes when we do, Ctrl-C included.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

/// What a shell reports for a command that Ctrl-C ended.
pub(crate) const INTERRUPTED: u8 = 130;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

/// From here on a signal only asks the work to stop, so that the directory is always removed.
pub(crate) fn workspace() -> io::Result<TempDir> {
    ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed)).map_err(io::Error::other)?;
    TempDir::with_prefix("regscope-")
}

pub(crate) struct Ended {
    /// None if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stderr: String,
}

impl Ended {
    pub(crate) fn is_success(&self) -> bool {
        self.code == Some(0)
    }
}

/// `scratch` is a directory that only this command is using.
pub(crate) fn run(command: &mut Command, scratch: &Path) -> io::Result<Ended> {
    let log = scratch.join("stderr");
    command.stdout(Stdio::null()).stderr(File::create(&log)?).env("TMPDIR", scratch).env("RUSTC_ICE", "0");
    // A crash is an expected result, and its stack trace takes seconds to name.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("LLVM_DISABLE_CRASH_REPORT", "1");
    let program = command.get_program().display().to_string();
    let mut child =
        command.spawn().map_err(|error| io::Error::other(format!("cannot run `{program}`: {error}")))?;
    loop {
        let status = child.try_wait()?;
        if is_interrupted() {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::ErrorKind::Interrupted.into());
        }
        if let Some(status) = status {
            return Ok(Ended {
                code: status.code(),
                stderr: String::from_utf8_lossy(&fs::read(&log)?).into(),
            });
        }
        thread::sleep(Duration::from_millis(1));
    }
}
