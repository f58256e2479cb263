//! The one error type.

use std::fmt;

use swarmfloor_base::progress::Cancelled;

/// What every fallible call returns.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. It displays as the command line's message, which names the file and the cause.
///
/// ```
/// use swarmfloor::{Config, ErrorKind, Simulation};
///
/// let error = Simulation::start(&Config::open("missing.png")).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io);
/// assert!(error.to_string().contains("missing.png"));
/// ```
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

/// What a caller can do something about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// The back end that was asked for is not available.
    Backend,
    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    Cancelled,
    /// Anything else, which is nearly always input that cannot be used.
    Other,
}

impl Error {
    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn of_backend(cause: anyhow::Error) -> Self {
        let kind = ErrorKind::Backend;
        Self { kind, cause }
    }

    // Not `From`, which would make anyhow a part of the interface.
    pub(crate) fn new(cause: anyhow::Error) -> Self {
        let kind = if let Some(own) = cause.downcast_ref::<Self>() {
            own.kind
        } else if cause.is::<Cancelled>() {
            ErrorKind::Cancelled
        } else if cause.is::<std::io::Error>() {
            ErrorKind::Io
        } else {
            ErrorKind::Other
        };
        Self { kind, cause }
    }
}

/// Runs the body of a public function.
pub(crate) fn public<T>(work: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
    work().map_err(Error::new)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.cause)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
