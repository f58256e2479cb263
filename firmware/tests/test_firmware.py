"""Both firmwares, simulated, against the real program. `.ci/firmware` builds and runs this."""

import json
import os
import pty
import socket
import subprocess
import tempfile
import tomllib
import tty
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / "target/firmware"
PROGRAM = os.environ.get("SWARMFLOOR", str(ROOT / "target/debug/swarmfloor"))
MICROPYTHON = os.environ.get("MICROPYTHON", "micropython")
TIMEOUT = 30
# The run is paused while the dial turns. Afterwards a short step brings its end quickly.
BEGIN, END = b"pause\n", b"dt=0.001\nresume\n"


class Program:
    """Boids in real time, listening. Cohesion spans 0 to 5, and separation 0 to 0.5."""

    def __init__(self, test: unittest.TestCase, *link: str) -> None:
        self.recording = Path(test.enterContext(tempfile.TemporaryDirectory())) / "take.toml"
        scene = "run --scene boids --agents 20 --steps 200 --backend cpu --realtime --json"
        self.process = test.enterContext(
            subprocess.Popen(
                [PROGRAM, *scene.split(), "--record", str(self.recording), *link],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        test.addCleanup(self.process.kill)
        assert self.process.stderr
        self.listening = next(line for line in self.process.stderr if "listening on" in line)

    def report(self) -> Any:
        return json.loads(self.process.communicate(timeout=TIMEOUT)[0])

    def cohesions(self) -> list[float]:
        changes = tomllib.loads(self.recording.read_text())["recording"]["changes"]
        return [float(line.split("=")[1]) for line in changes.splitlines() if "cohesion" in line]


def atmega(millivolts: list[int], wire: int) -> subprocess.CompletedProcess[bytes]:
    command = [str(BUILT / "board"), str(BUILT / "dial.elf"), *map(str, millivolts)]
    return subprocess.run(command, stdout=wire, stderr=subprocess.PIPE, timeout=TIMEOUT, check=True)


def esp32(readings: list[int], port: int, password: str) -> subprocess.CompletedProcess[str]:
    """Each reading is sampled nine times, one of them a spike."""
    samples = [sample << 4 for reading in readings for sample in [4095 - reading] + [reading] * 8]
    script = (
        f"import config, machine; machine.samples.extend({samples});"
        f"config.TARGET, config.PORT, config.PASSWORD = '127.0.0.1', {port}, {password!r};"
        "import main; main.main()"
    )
    folders = f"{ROOT}/firmware/tests/stand_ins:{ROOT}/firmware/esp32s3"
    return subprocess.run(
        [MICROPYTHON, "-c", script],
        env={**os.environ, "MICROPYPATH": folders},
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )


class Atmega328p(unittest.TestCase):
    def test_it_sends_fifty_readings_a_second_at_9600_8n1(self) -> None:
        voltages = [0, 1000, 2500, 4000, 5000]
        board = atmega(voltages, subprocess.PIPE)
        baud, frame = map(int, board.stderr.split()[-2:])
        self.assertAlmostEqual(baud, 9600, delta=0.02 * 9600)
        self.assertEqual(frame, 0b0000_0110)
        self.assertRegex(board.stdout.decode(), r"\A(S:\d{1,4}\n){50,52}\Z")
        readings = list(dict.fromkeys(int(line[2:]) for line in board.stdout.split()))
        self.assertEqual((len(readings), readings[0], readings[-1]), (5, 0, 1023))
        for reading, millivolts in zip(readings, voltages, strict=True):
            self.assertAlmostEqual(reading, millivolts / 5000 * 1024, delta=2)

    def test_a_voltage_moves_the_parameters(self) -> None:
        wire, port = pty.openpty()
        self.addCleanup(os.close, wire)
        self.addCleanup(os.close, port)
        tty.setraw(port)
        program = Program(self, "--serial", os.ttyname(port))
        os.write(wire, BEGIN)
        atmega([0, 0, 5000, 5000, 4000], wire)
        os.write(wire, END)
        report = program.report()
        self.assertAlmostEqual(report["params"]["cohesion"], 4.0, delta=0.01)
        self.assertAlmostEqual(report["params"]["separation"], 0.1, delta=0.001)
        self.assertEqual(program.cohesions()[:-1], [0.0, 5.0])
        self.assertEqual(report["input"]["rejected"], 0)


class Esp32s3(unittest.TestCase):
    def test_it_sends_bare_numbers_once_a_computer_has_joined(self) -> None:
        computer = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        computer.bind(("127.0.0.1", 0))
        computer.settimeout(TIMEOUT)
        board = esp32([7, 0, 2048, 4095], computer.getsockname()[1], "a test password")
        self.assertEqual(board.stdout, "7\n0\n2048\n4095\n", board.stderr)
        self.assertEqual([computer.recv(64) for _ in range(3)], [b"0", b"2048", b"4095"])

    def test_it_does_not_start_without_a_password(self) -> None:
        board = esp32([], 0, "")
        self.assertIn("set PASSWORD in config.py", board.stdout + board.stderr)

    def test_the_dial_moves_the_parameters(self) -> None:
        program = Program(self, "--udp", "0")
        address = ("127.0.0.1", int(program.listening.rsplit(":", 1)[1]))
        script = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        script.sendto(BEGIN, address)
        esp32([0] * 40 + [4095] * 40 + [819] * 20, address[1], "a test password")
        script.sendto(END, address)
        report = program.report()
        self.assertAlmostEqual(report["params"]["separation"], 0.4)
        self.assertEqual(program.cohesions(), [0.0, 5.0, 1.0])
        self.assertEqual((report["input"]["accepted"], report["input"]["rejected"]), (99 + 3, 0))


if __name__ == "__main__":
    result = unittest.main(exit=False, verbosity=2).result
    failed = len(result.failures) + len(result.errors)
    print(f"firmware: {result.testsRun - failed} passed, {failed} failed")
    raise SystemExit(failed > 0)
