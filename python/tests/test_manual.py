"""The manual's page and the notebook run."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_pages_examples_run(root: Path) -> None:
    page = (root / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_notebook_runs_and_shows_pictures(root: Path) -> None:
    file = root / "python/examples/sizing_a_fleet.ipynb"
    notebook = nbformat.read(file, as_version=4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
