//! What the window keeps between launches: recent files, and a copy of unsaved work.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_base::files::{self, MIB};

const MAX_RECENT: usize = 10;
const RECENT: &str = "recent.json";
const RECENT_VERSION: u32 = 1;
const LOCK: &str = "lock";
const COPY: &str = "scenario.toml";

/// The user's own folder for this program. `SWARMFLOOR_HOME` names another.
pub fn home() -> Option<PathBuf> {
    let usual = || {
        directories::ProjectDirs::from("", "", "swarmfloor")
            .map(|dirs| dirs.data_local_dir().into())
    };
    std::env::var_os("SWARMFLOOR_HOME")
        .map(PathBuf::from)
        .or_else(usual)
}

#[derive(Default, Serialize, Deserialize)]
struct Recent {
    version: u32,
    #[serde(default)]
    files: Vec<PathBuf>,
}

impl Recent {
    /// A list that cannot be read is an empty one.
    fn read(home: &Path) -> Self {
        let text = files::read_text(&home.join(RECENT), MIB).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }
}

/// The files opened or saved last, newest first.
pub fn recent(home: &Path) -> Vec<PathBuf> {
    Recent::read(home).files
}

/// Puts a file at the top of the recent ones.
pub fn remember(home: &Path, file: &Path) -> Result<()> {
    let (path, file) = (home.join(RECENT), std::path::absolute(file)?);
    let Recent { version, mut files } = Recent::read(home);
    ensure!(
        version <= RECENT_VERSION,
        "{} is from a newer swarmfloor, and is left as it is",
        path.display()
    );
    files.retain(|other| *other != file);
    files.insert(0, file);
    files.truncate(MAX_RECENT);
    let version = RECENT_VERSION;
    fs::create_dir_all(home)?;
    files::save(&path, |out| {
        Ok(serde_json::to_writer_pretty(
            out,
            &Recent { version, files },
        )?)
    })
}

/// One window's recovery copy. The window holds a lock on it, which the system frees however the
/// program ends, so a copy that can be locked is one that a crash left behind.
pub struct Recovery {
    folder: PathBuf,
    lock: File,
}

impl Recovery {
    /// A place of this process's own under `home`.
    pub fn create(home: &Path) -> Result<Self> {
        let parent = home.join("recovery");
        let create = || -> io::Result<Self> {
            fs::create_dir_all(&parent)?;
            let folder = tempfile::Builder::new()
                .prefix("")
                .tempdir_in(&parent)?
                .keep();
            let lock = File::create(folder.join(LOCK))?;
            lock.lock()?;
            Ok(Self { folder, lock })
        };
        create().with_context(|| format!("cannot keep a recovery copy in {}", parent.display()))
    }

    /// Takes over the newest copy that no window holds.
    pub fn abandoned(home: &Path) -> Option<Self> {
        let copies = fs::read_dir(home.join("recovery"))
            .ok()?
            .filter_map(|entry| {
                let folder = entry.ok()?.path();
                let saved = fs::metadata(folder.join(COPY)).ok()?.modified().ok()?;
                let lock = File::open(folder.join(LOCK)).ok()?;
                lock.try_lock().ok()?;
                Some((saved, Self { folder, lock }))
            });
        copies.max_by_key(|(saved, _)| *saved).map(|(_, copy)| copy)
    }

    /// The scenario file to keep the work in.
    pub fn path(&self) -> PathBuf {
        self.folder.join(COPY)
    }

    /// Removes what was kept.
    pub fn discard(self) {
        drop(self.lock);
        // At worst the copy is offered once more.
        let _ = fs::remove_dir_all(self.folder);
    }
}
