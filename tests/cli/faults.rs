//! Closed pipes, full disks and signals.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, io, thread};

use crate::studies::Desk;

const RUN: &str = "run hall.map --agents 3 --steps 2 --backend cpu";

#[test]
fn closed_pipes_do_not_stop_a_command() {
    let desk = Desk::new();
    for (line, code) in [
        ("--help", 0),
        ("params", 0),
        ("map hall.map --export copy.map", 0),
        (&format!("{RUN} --paths paths.txt --json"), 0),
        (
            "sweep hall.map --agents 2 --seeds 1 --steps 8 --out study",
            0,
        ),
        ("report study", 0),
        ("map absent.png", 1),
        ("--absent", 2),
    ] {
        let (_, pipe) = io::pipe().unwrap();
        let mut command = desk.command(line);
        let status = command
            .stdout(pipe.try_clone().unwrap())
            .stderr(pipe)
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
    assert!(desk.0.path().join("paths.txt").exists());
}

#[test]
fn a_new_study_never_replaces_a_scenario_of_the_users() {
    let desk = Desk::new();
    let texts = [1, 2].map(|seed| format!("version = 1\nplan = 'hall.map'\nseed = {seed}"));
    let files = [1, 2].map(|number| desk.0.path().join(format!("layout-{number}.toml")));
    for (file, text) in files.iter().zip(&texts) {
        fs::write(file, text).unwrap();
    }
    let sweep = "sweep --agents 2 --seeds 1 --steps 8 --out .";
    desk.refuses(
        &format!("{sweep} layout-2.toml --compare layout-1.toml"),
        1,
        "would replace",
    );
    desk.json(&format!("{sweep} layout-1.toml --compare layout-2.toml"));
    assert_eq!(files.map(|file| fs::read_to_string(file).unwrap()), texts);
}

#[test]
fn a_sweep_that_is_killed_resumes_to_the_same_result() {
    let desk = Desk::new();
    let sweep = "sweep hall.map --agents 2 --seeds 20 --steps 20 --out";
    let mut killed = desk.command(&format!("{sweep} parts"));
    let mut killed = killed.stderr(Stdio::null()).spawn().unwrap();
    let early_run = desk
        .0
        .path()
        .join("parts/runs/variant-1-agents-2-seed-2.json");
    while !early_run.exists() && killed.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    desk.json(&format!("{sweep} parts"));
    desk.json(&format!("{sweep} whole"));
    for file in ["runs.csv", "report.html"] {
        assert!(desk.read(&format!("parts/{file}")) == desk.read(&format!("whole/{file}")));
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::process::ExitStatusExt;
    use std::path::Path;
    use std::process::Command;

    use super::*;

    const SIGNALS: [(&str, i32); 3] = [("INT", 2), ("TERM", 15), ("KILL", 9)];

    fn names(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries
            .map(|entry| entry.file_name().display().to_string())
            .collect();
        names.sort();
        names
    }

    /// Signals the program once it `is_under_way`, and returns what it said from then on.
    fn signalled(
        desk: &Desk,
        line: &str,
        (name, number): (&str, i32),
        is_under_way: impl Fn() -> bool,
    ) -> String {
        let mut program = desk.command(line).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(program.stderr.take().unwrap());
        (&mut said)
            .lines()
            .find(|line| line.as_ref().unwrap().contains("using cpu"))
            .unwrap()
            .unwrap();
        while !is_under_way() {
            assert!(program.try_wait().unwrap().is_none(), "{line} has ended");
            thread::sleep(Duration::from_millis(2));
        }
        let kill = format!("kill -s {name} {}", program.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(program.wait().unwrap().signal(), Some(number));
        let mut last_words = String::new();
        said.read_to_string(&mut last_words).unwrap();
        last_words
    }

    /// The exit code and the last words of the program with about 200 MB of memory.
    fn capped(desk: &Desk, line: &str) -> (Option<i32>, String) {
        let output = Command::new("sh")
            .args(["-c", &format!("ulimit -d 200000; exec \"$0\" {line}")])
            .arg(env!("CARGO_BIN_EXE_swarmfloor"))
            // Each thread's stack counts against the cap.
            .env("RAYON_NUM_THREADS", "2")
            .current_dir(desk.0.path())
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    #[test]
    fn what_a_memory_cap_cannot_hold_is_refused_with_a_size() {
        let desk = Desk::new();
        fs::write(desk.0.path().join("large.pgm"), "P5 8192 8192 255 ").unwrap();
        let run = |scene: &str, agents: u32| {
            format!("run --scene {scene} --agents {agents} --steps 0 --backend cpu")
        };
        for (line, cause) in [
            (run("nbody", 16_000_000), "do not fit"),
            (run("swarm", 16_000_000), "do not fit"),
            (run("fleet", 1_000_000), "cells take about 511 MiB"),
            (
                "map large.pgm".to_owned(),
                "large.pgm: 8192×8192 pixels take about 1088 MiB",
            ),
        ] {
            let (code, said) = capped(&desk, &line);
            assert!(code == Some(1) && said.contains(cause), "{line}: {said}");
        }
        let (_, said) = capped(&desk, &run("boids", 16_000_000));
        let fit = said.strip_suffix(" would\n").unwrap().rsplit(' ').next();
        let nearly = fit.unwrap().parse::<u32>().unwrap() / 100 * 97;
        assert!(nearly > 500_000, "{said}");
        assert_eq!(capped(&desk, &run("boids", nearly)).0, Some(0));
    }

    #[test]
    fn a_full_disk_is_named_and_costs_no_other_file() {
        let desk = Desk::new();
        for extension in ["csv", "toml", "txt", "json", "png", "map", "pgm"] {
            let link = desk.0.path().join(format!("full.{extension}"));
            std::os::unix::fs::symlink("/dev/full", link).unwrap();
        }
        fs::write(desk.0.path().join("full.yaml"), "old").unwrap();
        let boids = "run --scene boids --agents 3 --steps 2";
        for (line, file) in [
            (
                &*format!("{boids} --record kept.toml --state-out full.csv"),
                "csv",
            ),
            (
                &format!("{RUN} --paths kept.txt --record full.toml"),
                "toml",
            ),
            (&format!("{RUN} --paths full.txt"), "txt"),
            (&format!("{RUN} --paths full.json"), "json"),
            (&format!("{RUN} --tracks full.csv"), "csv"),
            (&format!("{RUN} --task-log full.csv"), "csv"),
            (&format!("{RUN} --series full.csv"), "csv"),
            ("map hall.map --picture full.png", "png"),
            ("map hall.map --export full.map", "map"),
            ("map hall.map --export full.toml", "toml"),
            ("map hall.map --export full.yaml", "pgm"),
        ] {
            desk.refuses(line, 1, &format!("cannot write full.{file}: No space left"));
        }
        assert_eq!(desk.read("full.yaml"), "old");
        assert!(desk.read("kept.toml").contains("steps = 2"));
        assert_eq!(desk.read("kept.txt").lines().count(), 3);

        let full = fs::File::create("/dev/full").unwrap();
        let output = desk.command(RUN).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("standard output"));
    }

    #[test]
    fn a_signal_leaves_the_old_files_and_no_others() {
        for signal in SIGNALS {
            let desk = Desk::new();
            let folder = desk.0.path();
            fs::write(folder.join("paths.txt"), "old").unwrap();
            let line = "run hall.map --backend cpu --steps 1000000000 --paths paths.txt \
                        --record take.toml --film frames/f.ppm --film-size 16x16 \
                        --film-every 1000000000";
            let said = signalled(&desk, line, signal, || {
                folder.join("frames/f-000000.ppm").exists()
            });
            assert_eq!(
                said.contains("interrupted at step"),
                signal.0 != "KILL",
                "{said}"
            );
            assert_eq!(desk.read("paths.txt"), "old");
            assert_eq!(names(folder), ["frames", "hall.map", "paths.txt"]);
        }
    }

    #[test]
    fn a_signal_leaves_the_old_logs() {
        for signal in SIGNALS {
            let desk = Desk::new();
            let folder = desk.0.path();
            fs::write(folder.join("tasks.csv"), "old").unwrap();
            let line = "run hall.map --backend cpu --duration 100d --task-log tasks.csv \
                        --tracks tracks.csv --series series.csv --film frames/f.ppm \
                        --film-size 16x16 --film-every 500";
            signalled(&desk, line, signal, || {
                folder.join("frames/f-000002.ppm").exists()
            });
            assert_eq!(desk.read("tasks.csv"), "old");
            assert_eq!(names(folder), ["frames", "hall.map", "tasks.csv"]);
        }
    }

    #[test]
    fn an_interrupted_sweep_says_how_far_it_came() {
        let desk = Desk::new();
        let sweep = "sweep hall.map --backend cpu --agents 2 --seeds 90000 --steps 8 --out study";
        let finished = || names(&desk.0.path().join("study/runs")).len();
        let said = signalled(&desk, sweep, SIGNALS[0], || finished() > 0);
        let count = format!("interrupted; study has {} of 90000 runs", finished());
        assert!(said.replace(',', "").contains(&count), "{said}");
    }
}
