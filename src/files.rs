//! Reading users' files within a size limit, and saving without ever leaving half a file.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub const MIB: u64 = 1 << 20;

/// The whole file, refused before it is read if it is over `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let too_large = format!("it is larger than the limit of {} MiB", limit.div_ceil(MIB));
        let size = file.metadata()?.len();
        ensure!(size <= limit, too_large);
        let mut bytes = Vec::with_capacity(size as usize);
        // A pipe reports no size.
        file.take(limit + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit, too_large);
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The file as text: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8
        .decode(&read_bytes(path, limit)?)
        .0
        .into_owned())
}

/// Writes a file that appears whole or not at all.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut draft = Draft::create(path)?;
    write(&mut draft).with_context(|| cannot_write(path))?;
    draft.finish()
}

/// A file being written, which replaces its destination only on `finish`.
///
/// Create it before long work, so that a destination that cannot be written fails at once.
pub struct Draft {
    destination: PathBuf,
    writer: BufWriter<File>,
    /// None for a pipe or a device, which is written in place.
    temporary: Option<tempfile::TempPath>,
}

impl Draft {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || -> Result<Self> {
            // Saving through a link must keep the link.
            let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            let existing = fs::metadata(path).ok();
            let (file, temporary) = if existing.as_ref().is_some_and(|found| !found.is_file()) {
                (File::create(path)?, None)
            } else {
                let (file, temporary) = temporary_beside(&destination)?.into_parts();
                if let Some(existing) = existing {
                    file.set_permissions(existing.permissions())?;
                }
                (file, Some(temporary))
            };
            Ok(Self {
                destination,
                writer: BufWriter::new(file),
                temporary,
            })
        };
        create().with_context(|| cannot_write(path))
    }

    pub fn path(&self) -> &Path {
        &self.destination
    }

    pub fn finish(self) -> Result<()> {
        let Self {
            destination,
            writer,
            temporary,
        } = self;
        let finish = || -> std::io::Result<()> {
            let file = writer.into_inner()?;
            if let Some(temporary) = temporary {
                file.sync_all()?;
                temporary.persist(&destination)?;
            }
            Ok(())
        };
        finish().with_context(|| cannot_write(&destination))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.writer.flush()
    }
}

fn temporary_beside(destination: &Path) -> std::io::Result<NamedTempFile> {
    let folder = destination.parent().unwrap_or(Path::new(""));
    // `make_in` gives the usual permissions, where `tempfile_in` would keep the file private.
    tempfile::Builder::new()
        .prefix(".swarmfloor-")
        .make_in(folder, |path| File::create_new(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_save_keeps_the_old_file_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.csv");
        save(&path, |out| Ok(out.write_all(b"old")?)).unwrap();
        let failed = save(&path, |out| {
            out.write_all(b"half")?;
            anyhow::bail!("disk full")
        });
        assert!(format!("{:#}", failed.unwrap_err()).ends_with("state.csv: disk full"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn text_is_read_up_to_its_limit_with_or_without_a_byte_order_mark() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.yaml");
        for bytes in [&b"ab"[..], b"\xEF\xBB\xBFab", b"\xFF\xFEa\0b\0"] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(read_text(&path, bytes.len() as u64).unwrap(), "ab");
            assert!(read_text(&path, bytes.len() as u64 - 1).is_err());
        }
    }
}
