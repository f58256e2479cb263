//! Files that are written off the window's thread.

use std::path::PathBuf;

use anyhow::Result;
use swarmfloor_base::progress::Progress;

use super::Command;
use crate::job::Job;

/// Dropping it waits for the files, so that closing the window cuts none of them short.
#[derive(Default)]
pub struct Saves(Vec<Job<PathBuf>>);

impl Saves {
    /// `write` returns the file that it wrote.
    pub fn start(&mut self, write: impl FnOnce(&Progress) -> Result<PathBuf> + Send + 'static) {
        self.0.push(Job::spawn(write));
    }

    pub fn is_busy(&self) -> bool {
        !self.0.is_empty()
    }

    /// What to tell the user of a file that has been written, or could not be.
    pub fn poll(&mut self) -> Option<Command> {
        let result = self.0.first_mut()?.poll()?;
        self.0.remove(0);
        Some(result.map_or_else(|error| Command::error(&error), |path| Command::saved(&path)))
    }
}

impl Drop for Saves {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|job| _ = job.finish());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_save_outlasts_its_panel() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("late.txt");
        let mut saves = super::Saves::default();
        saves.start(move |progress| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            progress.stage("Writing")?;
            std::fs::write(&path, "whole")?;
            Ok(path)
        });
        drop(saves);
        assert_eq!(
            std::fs::read(folder.path().join("late.txt")).unwrap(),
            b"whole"
        );
    }
}
