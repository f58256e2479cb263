#!/usr/bin/env python3
"""Runs the commands in the README and the manual, each page in an empty folder with sample files.

    .ci/docs.py PROGRAM          the blocks fenced as `sh`, shortened to suit a CPU
    .ci/docs.py PROGRAM --gpu    those and the blocks fenced as `sh gpu`, as they are written

A block fenced as `sh manual` needs hardware, a cluster, a compiler or a second terminal.
It needs a display and Pillow. A window is closed after a few frames.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
SHORTENED = {"--steps": 12, "--agents": 2000}


def stand_in(arguments: list[str]) -> None:
    """What `swarmfloor` is in a page's commands."""
    program, commands = os.environ["DOCS_PROGRAM"], os.environ["DOCS_COMMANDS"].split()
    is_window = not arguments or arguments[0] not in commands
    if is_window and "--frames" not in arguments:
        arguments += ["--frames", "3"]
    if os.environ["DOCS_SHORTENED"] == "yes":
        for place, (option, value) in enumerate(zip(arguments, arguments[1:]), start=1):
            if option in SHORTENED and value.isdigit():
                arguments[place] = str(min(int(value), SHORTENED[option]))
        if arguments[0] == "bench":
            arguments.append("--quick")
    os.execv(program, [program, *arguments])


def write_samples(folder: Path) -> None:
    for name in ["maps", "kernels"]:
        (folder / name).symlink_to(ROOT / name)
    plan = Image.open(ROOT / "maps/two-halls.png").convert("RGB")
    for name in ["plan.png", "my-plan.png", "photo.jpg", "depot.png"]:
        plan.save(folder / name)
    for name in ["depot_keepout", "depot_speed"]:
        Image.new("L", plan.size, "white").save(folder / f"{name}.png")
    for name in ["depot", "depot_keepout", "depot_speed"]:
        (folder / f"{name}.yaml").write_text(
            f"image: {name}.png\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
            "occupied_thresh: 0.65\nfree_thresh: 0.1\n"
        )

    side = 40
    rows = ("." * side + "\n") * side
    (folder / "open.map").write_text(f"type octile\nheight {side}\nwidth {side}\nmap\n{rows}")
    starts = range(0, side * side, 4)
    trips = [(*divmod(start, side), *divmod(side * side - 1 - start, side)) for start in starts]
    lines = ["\t".join(map(str, [0, "open.map", side, side, *trip, 1])) for trip in trips]
    (folder / "random-1.scen").write_text("\n".join(["version 1", *lines]))
    for name, cells in [("agents", starts[:20]), ("tasks", starts[20:])]:
        (folder / f"open.{name}").write_text("\n".join(map(str, [len(cells), *cells])))
    problem = {"mapFile": "open.map", "agentFile": "open.agents", "taskFile": "open.tasks"}
    rules = {"teamSize": 20, "numTasksReveal": 1, "taskAssignmentStrategy": "roundrobin"}
    (folder / "problem.json").write_text(json.dumps(problem | rules))


def run_page(page: Path, fences: list[str], environment: dict[str, str]) -> bool:
    blocks = re.findall(r"^```(sh[^\n]*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    script = "".join(text for fence, text in blocks if fence in fences)
    if not script:
        return True
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_samples(folder)
        (folder / "swarmfloor").symlink_to(Path(__file__).resolve())
        path = os.pathsep.join([name, str(Path(sys.executable).parent), environment["PATH"]])
        home = {"HOME": name, "XDG_DATA_HOME": name, "XDG_CONFIG_HOME": name, "PATH": path}
        done = subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=folder,
            env=environment | home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
    verdict = f"FAILED\n{done.stderr[-1500:]}" if done.returncode else "ok"
    print(f"{page.relative_to(ROOT)}, {time.monotonic() - started:.0f} s: {verdict}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs the commands in the manual.")
    parser.add_argument("program", type=Path)
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    program = str(options.program.resolve())
    listed = subprocess.check_output([program, "--help"], text=True).split("Commands:")[1]
    commands = re.findall(r"^  (\w+)", listed.split("\n\n")[0], re.MULTILINE)
    environment = dict(os.environ) | {
        "DOCS_PROGRAM": program,
        "DOCS_COMMANDS": " ".join(commands),
        "DOCS_SHORTENED": "no" if options.gpu else "yes",
    }
    fences = ["sh", "sh gpu"] if options.gpu else ["sh"]
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda page: run_page(page, fences, environment), pages))
    return int(not all(passed))


if __name__ == "__main__":
    if Path(sys.argv[0]).name == "swarmfloor":
        stand_in(sys.argv[1:])
    sys.exit(main())
