"""Draws docs/images/scaling.svg from files saved by `swarmfloor bench --json`. Needs matplotlib.

python3 tools/plot_scaling.py BENCH.json...
"""

import json
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

OUTPUT = Path(__file__).parent.parent / "docs/images/scaling.svg"
# Each line's suite, case, label and a colour that colour-blind readers can tell apart.
LINES: list[tuple[str, str, str, str]] = [
    ("nbody", "all_pairs", "N-body", "#CC79A7"),
    ("swarm", "step", "swarm", "#009E73"),
    ("boids", "flocked", "boids, flocks formed", "#E69F00"),
    ("boids", "uniform", "boids, uniform start", "#0072B2"),
]


def main(paths: list[str]) -> None:
    rows = [row for path in paths for row in json.loads(Path(path).read_text())]
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fixed", "font.family": "sans-serif"})
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for suite, case, label, colour in LINES:
        fastest: dict[int, float] = {}
        for row in rows:
            if (row["suite"], row["case"]) == (suite, case) and row["verified"]:
                fastest[row["agents"]] = min(row["ms"], fastest.get(row["agents"], row["ms"]))
        counts = sorted(fastest)
        axes.loglog(counts, [fastest[count] for count in counts], "o-", label=label, color=colour)
    axes.set_xticks([4**power for power in range(5, 13)], "1K 4K 16K 64K 256K 1M 4M 16M".split())
    axes.set_yticks([0.01, 0.1, 1, 10], ["0.01", "0.1", "1", "10"])
    axes.minorticks_off()
    axes.set(xlabel="agents", ylabel="ms per step, fastest variant", title=rows[0]["device"])
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(OUTPUT, metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1:])
