//! A private screen, the app on it, and ways to look at what it shows.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use serde_json::Value;
use tempfile::TempDir;

pub const WIDTH: u32 = 1280;
pub const HEIGHT: u32 = 720;

/// The colours of the first two categories of agent, and of the two kinds of station.
pub const BLUE: [u8; 3] = [0x5c, 0xc0, 0xf8];
pub const ORANGE: [u8; 3] = [0xff, 0xae, 0x2b];
pub const WALL: [u8; 3] = [0x36, 0x40, 0x52];

/// Drawing in software takes every core, so windows take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Named by `SWARMFLOOR_TEST_PROGRAM` where the tests run on another machine than built them.
pub fn program() -> String {
    std::env::var("SWARMFLOOR_TEST_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_swarmfloor").to_owned())
}

/// Ends with its owner.
pub struct Process(pub Option<Child>);

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            // Asked to end, an X server removes its lock and its socket.
            let _ = Command::new("sh")
                .args(["-c", "kill $0", &child.id().to_string()])
                .status();
            // A window that hangs does not answer that.
            let deadline = Instant::now() + Duration::from_secs(10);
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(5));
            }
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

pub struct Desktop {
    app: Process,
    _server: Process,
    display: String,
    folder: TempDir,
    /// Holds the window's answers and its stderr, which would stall it in a full pipe.
    test_probe: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Desktop {
    pub fn new() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = TempDir::new().unwrap();
        let mut server = Command::new("Xvfb")
            .args([
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-noreset",
                "-nocursor",
                "-screen",
                "0",
            ])
            .arg(format!("{WIDTH}x{HEIGHT}x24"))
            .arg("-fbdir")
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next();
        Self {
            app: Process(None),
            _server: Process(Some(server)),
            display: format!(":{}", number.expect("Xvfb starts").unwrap()),
            folder,
            test_probe: TempDir::new().unwrap(),
            _turn: turn,
        }
    }

    /// A file in the app's working folder, which is also its home.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn test_probe(&self) -> &Path {
        self.test_probe.path()
    }

    pub fn backend(&self) -> String {
        std::env::var("SWARMFLOOR_TEST_BACKEND").unwrap_or("cpu".to_owned())
    }

    pub fn process_id(&self) -> u32 {
        self.app.0.as_ref().unwrap().id()
    }

    /// What the launched window has written to stderr.
    pub fn said(&self) -> String {
        std::fs::read_to_string(self.test_probe().join("stderr")).unwrap_or_default()
    }

    /// Presses a key for a question that may or may not come.
    pub fn answer_until_closed(&mut self, key: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.app.0.as_mut().unwrap().try_wait().unwrap().is_none() {
            self.xdotool(&format!("sleep 0.1 key {key}"));
            self.before(deadline, "the window to close");
        }
    }

    /// Sends the window a signal, such as INT or KILL, and waits for its end.
    pub fn end_by(&mut self, signal: &str) -> Output {
        let words = [
            "-c",
            "kill -s $0 $1",
            signal,
            &self.process_id().to_string(),
        ];
        assert!(Command::new("sh").args(words).status().unwrap().success());
        self.wait()
    }

    pub fn assert_running(&self) {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process_id()));
        assert!(
            !status.unwrap().contains("zombie"),
            "the window has gone: {}",
            self.said()
        );
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program());
        command
            .args(arguments)
            .args(["--backend", &self.backend(), "--json"])
            .current_dir(self.folder.path());
        command
            .env("DISPLAY", &self.display)
            .env("WINIT_X11_SCALE_FACTOR", "1");
        for variable in ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            command.env(variable, self.folder.path());
        }
        command.env_remove("SWARMFLOOR_HOME");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The report and the last frame of a window that closes by itself.
    pub fn frames(&self, count: u32, arguments: &[&str]) -> (Value, RgbImage) {
        let mut command = self.command(arguments);
        command.args(["--frames", &count.to_string(), "--screenshot", "last.png"]);
        let report = report(&command.output().unwrap());
        (
            report,
            image::open(self.path("last.png")).unwrap().into_rgb8(),
        )
    }

    /// Opens the window, and waits until a scene is in it.
    pub fn launch(&mut self, arguments: &[&str]) {
        let mut command = self.command(arguments);
        command.env("SWARMFLOOR_TEST_PROBE", self.test_probe());
        command.stderr(std::fs::File::create(self.test_probe().join("stderr")).unwrap());
        self.app = Process(Some(command.spawn().unwrap()));
        self.wait_for_title(". swarmfloor");
        self.xdotool("search --name swarmfloor windowfocus --sync");
        self.wait_for("the panels", |screen| count(screen, BLUE) > 0);
    }

    /// Closes the window as a user would. Returns its report and what it wrote to stderr.
    pub fn quit(&mut self) -> (Value, String) {
        self.xdotool("key ctrl+q");
        self.finish()
    }

    /// Waits for a window that has been told to close.
    pub fn finish(&mut self) -> (Value, String) {
        (report(&self.wait()), self.said())
    }

    pub fn wait(&mut self) -> Output {
        let deadline = Instant::now() + Duration::from_secs(30);
        while self.app.0.as_mut().unwrap().try_wait().unwrap().is_none() {
            self.before(deadline, "the window to close");
        }
        let output = self.app.0.take().unwrap().wait_with_output().unwrap();
        Output {
            stderr: self.said().into(),
            ..output
        }
    }

    pub fn xdotool(&self, script: &str) {
        assert!(self.try_xdotool(script.split(' ')), "xdotool {script}");
    }

    fn try_xdotool<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> bool {
        let output = Command::new("xdotool")
            .args(words)
            .env("DISPLAY", &self.display)
            .output();
        output.expect("xdotool is installed").status.success()
    }

    /// The pauses let the window see the pointer arrive, as it would from a hand.
    pub fn click(&self, [x, y]: [u32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} sleep 0.2 click 1 sleep 0.2"));
    }

    pub fn wait_for_title(&self, pattern: &str) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !self.try_xdotool(["search", "--name", pattern]) {
            self.before(deadline, pattern);
        }
    }

    /// The screen, once it shows what `shows` looks for.
    pub fn wait_for(&self, what: &str, shows: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let screen = self.screen();
            if shows(&screen) {
                return screen;
            }
            self.before(deadline, what);
        }
    }

    pub fn before(&self, deadline: Instant, what: &str) {
        if Instant::now() > deadline {
            let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/gave-up.png");
            let _ = self.screen().save(kept);
            panic!(
                "gave up waiting for {what}; the screen is in {kept}\n{}",
                self.said()
            );
        }
        std::thread::sleep(Duration::from_millis(20));
    }

    /// The server's frame buffer is a header and then rows of blue, green, red and a spare byte.
    pub fn screen(&self) -> RgbImage {
        let file = std::fs::read(self.path("Xvfb_screen0")).unwrap();
        let pixels = &file[file.len() - (4 * WIDTH * HEIGHT) as usize..];
        RgbImage::from_fn(WIDTH, HEIGHT, |x, y| {
            let pixel = &pixels[(4 * (y * WIDTH + x)) as usize..];
            Rgb([pixel[2], pixel[1], pixel[0]])
        })
    }
}

pub fn report(output: &Output) -> Value {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn is_near(pixel: &Rgb<u8>, colour: [u8; 3]) -> bool {
    (0..3).all(|channel| pixel[channel].abs_diff(colour[channel]) <= 6)
}

pub fn count(image: &RgbImage, colour: [u8; 3]) -> usize {
    image
        .pixels()
        .filter(|pixel| is_near(pixel, colour))
        .count()
}

/// The pixels between the side bars, clear of the legend and the scale bar.
pub fn canvas(image: &RgbImage) -> impl Iterator<Item = ([u32; 2], &Rgb<u8>)> {
    let inside =
        |[x, y]: [u32; 2]| (280..WIDTH - 264).contains(&x) && (84..HEIGHT - 66).contains(&y);
    let pixels = image
        .enumerate_pixels()
        .map(|(x, y, pixel)| ([x, y], pixel));
    pixels.filter(move |(at, _)| inside(*at))
}

/// Where a floor's outer wall is on screen.
pub struct PlanOnScreen {
    corner: [f64; 2],
    size: [f64; 2],
}

impl PlanOnScreen {
    pub fn find(image: &RgbImage) -> Option<Self> {
        let walls: Vec<[u32; 2]> = canvas(image)
            .filter(|(_, pixel)| pixel.0 == WALL)
            .map(|(at, _)| at)
            .collect();
        let along = |axis: usize| walls.iter().map(move |at| at[axis]);
        let corner = [along(0).min()?, along(1).min()?].map(f64::from);
        let end = [along(0).max()?, along(1).max()?].map(f64::from);
        Some(Self {
            corner,
            size: [0, 1].map(|axis| end[axis] + 1.0 - corner[axis]),
        })
    }

    /// The pixel at these shares of the plan's width and height, from its top left.
    pub fn at(&self, shares: [f64; 2]) -> [u32; 2] {
        [0, 1].map(|axis| (self.corner[axis] + shares[axis] * self.size[axis]) as u32)
    }

    pub fn aspect(&self) -> f64 {
        self.size[0] / self.size[1]
    }
}

/// Saves a walled room, with a block in its upper left quarter, a pick-up in its lower left and a
/// drop-off in its upper right.
pub fn save_room(path: PathBuf, width: u32, height: u32) {
    let plan = RgbImage::from_fn(width, height, |x, y| {
        Rgb(match (x * 20 / width, y * 20 / height) {
            (0 | 19, _) | (_, 0 | 19) | (4..8, 4..8) => [0, 0, 0],
            (2..4, 14..=17) => [0, 255, 0],
            (16..=17, 2..6) => [255, 0, 0],
            _ => [255, 255, 255],
        })
    });
    plan.save(path).unwrap();
}
