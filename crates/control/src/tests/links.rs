//! Real threads, on loopback and on pseudo-terminals.

use std::io::ErrorKind;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use swarmfloor_sim::testing::setup;
use swarmfloor_sim::{Setup, boids};

use crate::*;

#[test]
fn only_an_address_beyond_loopback_warns() {
    for (text, address, warns) in [
        ("8888", "127.0.0.1:8888", false),
        (" LocalHost:9 ", "127.0.0.1:9", false),
        ("[::1]:9", "[::1]:9", false),
        ("0.0.0.0:8888", "0.0.0.0:8888", true),
        ("192.168.4.2:8888", "192.168.4.2:8888", true),
    ] {
        let udp = Udp {
            address: parse_address(text).unwrap(),
            sender: None,
        };
        assert_eq!(udp.address.to_string(), address);
        let warning = udp
            .warning()
            .filter(|text| text.contains("no authentication"));
        assert_eq!(warning.is_some(), warns, "{text}");
    }
    for text in ["", ":8888", "65536", "127.0.0.1", "dial.local:8888"] {
        assert!(parse_address(text).is_err(), "{text}");
    }
}

#[test]
fn a_missing_permission_comes_with_its_fix() {
    let serial = Serial {
        port: "/dev/ttyACM0".to_owned(),
        baud: DEFAULT_BAUD,
    };
    let denied = || std::io::Error::from(ErrorKind::PermissionDenied);
    let message = serial.explain(&denied().into()).to_string();
    assert!(message.contains("/dev/ttyACM0") && message.contains("usermod -aG dialout"));
    let udp = Udp {
        address: parse_address("80").unwrap(),
        sender: None,
    };
    assert!(udp.explain(&denied()).to_string().contains("from 1024 up"));
}

/// A remote that polls for boids, and keeps the parameters that it is told to set.
struct Rig {
    remote: Remote,
    setup: Setup,
}

impl Rig {
    fn new(endpoint: Endpoint) -> Self {
        let mut remote = Remote::default();
        remote.listen_now(endpoint).unwrap();
        let setup = setup(&boids::KIND, 1, &[]);
        Self { remote, setup }
    }

    /// With a socket that sends to it.
    fn udp(sender: Option<&str>) -> (Self, UdpSocket) {
        let rig = Self::new(Endpoint::Udp(Udp {
            address: parse_address("0").unwrap(),
            sender: sender.map(|ip| ip.parse().unwrap()),
        }));
        let State::Open(what) = rig.state() else {
            panic!("it is not open");
        };
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(what.trim_start_matches("UDP ")).unwrap();
        (rig, socket)
    }

    fn state(&self) -> &State {
        &self.remote.links()[0].state
    }

    fn value(&self, name: &str) -> f64 {
        let params = &self.setup.params;
        params.number(&params.find(name).unwrap())
    }

    #[track_caller]
    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(20);
        while !done(self) {
            assert!(Instant::now() < deadline, "gave up in {:?}", self.state());
            std::thread::sleep(Duration::from_millis(2));
            for action in self.remote.poll(&self.setup, false) {
                if let Action::Set(name, value) = action {
                    self.setup.params.set(name, value).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_dial_on_udp_is_lost_when_silent_holds_its_value_and_comes_back() {
    let (mut rig, socket) = Rig::udp(None);
    (0..12).for_each(|_| assert_eq!(socket.send(b"4095").unwrap(), 4));
    rig.until(|rig| matches!(rig.state(), State::Lost(_)));
    assert_eq!([rig.value("cohesion"), rig.value("separation")], [5.0, 0.0]);
    socket.send(b"0").unwrap();
    rig.until(|rig| matches!(rig.state(), State::Open(_)));
    assert_eq!([rig.value("cohesion"), rig.value("separation")], [0.0, 0.5]);
}

#[test]
fn values_are_fitted_to_the_running_scene() {
    let (mut rig, socket) = Rig::udp(None);
    socket
        .send(b"alignment=99\nwall_push=1\nvariant=tiled-ish\nS2:5")
        .unwrap();
    rig.until(|rig| rig.remote.accepted > 0);
    let remote = &rig.remote;
    assert_eq!(
        (remote.accepted, remote.rejected, remote.clamped),
        (2, 2, 1)
    );
    assert_eq!(rig.value("alignment"), 5.0);
    let notes = format!("{:?}", rig.remote.take_notes());
    assert!(notes.contains("boids has no wall_push") && notes.contains("channel 2 turns nothing"));
}

#[test]
fn only_the_allowed_sender_is_heard() {
    for (allowed, counts) in [("127.0.0.2", (0, 1)), ("127.0.0.1", (1, 0))] {
        let (mut rig, socket) = Rig::udp(Some(allowed));
        socket.send(b"4095").unwrap();
        rig.until(|rig| rig.remote.accepted + rig.remote.rejected > 0);
        assert_eq!((rig.remote.accepted, rig.remote.rejected), counts);
    }
}

#[test]
fn a_port_that_was_stopped_can_be_listened_on_again_at_once() {
    let (mut rig, socket) = Rig::udp(None);
    let again = Endpoint::Udp(Udp {
        address: socket.peer_addr().unwrap(),
        sender: None,
    });
    let taken = Remote::default().listen_now(again.clone()).unwrap_err();
    assert!(taken.to_string().contains("choose another port"), "{taken}");
    rig.remote.stop(Transport::Udp);
    assert!(!rig.remote.is_listening());
    rig.remote.listen_now(again).unwrap();
    socket.send(b"cohesion=2").unwrap();
    rig.until(|rig| rig.value("cohesion") == 2.0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_unplugged_port_is_lost_holds_its_value_and_reconnects() {
    use std::io::Write;

    use serialport::{SerialPort, TTYPort};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ttyACM0");
    let plug_in = || {
        let (device, port) = TTYPort::pair().unwrap();
        std::os::unix::fs::symlink(port.name().unwrap(), &path).unwrap();
        (device, port)
    };
    let endpoint = Endpoint::Serial(Serial {
        port: path.display().to_string(),
        baud: DEFAULT_BAUD,
    });
    let refusal = || {
        Remote::default()
            .listen_now(endpoint.clone())
            .unwrap_err()
            .to_string()
    };
    assert!(refusal().contains("no such port"), "{}", refusal());

    let mut cable = plug_in();
    let mut rig = Rig::new(endpoint.clone());
    assert!(refusal().contains("it is busy"), "{}", refusal());
    cable.0.write_all(b"ESP-ROM:esp32s3\r\nS:1023\nS:").unwrap();
    rig.until(|rig| rig.value("cohesion") == 5.0);

    std::fs::remove_file(&path).unwrap();
    drop(cable);
    rig.until(|rig| matches!(rig.state(), State::Lost(_)));
    assert_eq!(rig.value("cohesion"), 5.0);

    let mut cable = plug_in();
    rig.until(|rig| matches!(rig.state(), State::Open(_)));
    cable.0.write_all(b"819\n").unwrap();
    rig.until(|rig| rig.value("cohesion") == 1.0);
    assert_eq!((rig.remote.accepted, rig.remote.rejected), (2, 2));
}
