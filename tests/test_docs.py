"""The examples in the manual, and the example scripts, run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_rank

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_in_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples(page)), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [(["-m", "sklearn_rank", "demo"], "over 5 splits"), (["grid_search.py", "--quick"], "Best by GAUC")],
)
def test_scripts(command, expected, tmp_path):
    environment = os.environ | {"SKLEARN_RANK_DATA": str(tmp_path), "PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, *command], cwd=ROOT / "examples", env=environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert expected in result.stdout
    assert not list(tmp_path.iterdir()), "nothing should be downloaded"


@pytest.mark.parametrize("script", ["paudel.py", "guo.py"])
def test_a_paper_is_reproduced_and_resumes(script, tmp_path):
    def run():
        command = [sys.executable, ROOT / "examples" / script, "--quick", "--out", tmp_path]
        result = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("output.pkl")}
        return (tmp_path / "tables.md").read_text(encoding="utf-8"), kept

    tables, kept = run()
    assert "| SignedALS |" in tables
    assert "nan" not in tables
    assert len(list(tmp_path.glob("figure-*.png"))) == 5
    (lost := max(kept, key=kept.get)).unlink()
    tables_again, kept_again = run()
    assert tables_again == tables
    assert {path for path, time in kept_again.items() if time != kept.get(path)} == {lost}


def test_the_reference_lists_every_public_name():
    listed = set((ROOT / "docs" / "api.rst").read_text(encoding="utf-8").split())
    packages = "metrics", "model_selection", "datasets", "plot", "distributed"
    modules = sklearn_rank, *(getattr(sklearn_rank, package) for package in packages)
    assert {name for module in modules for name in module.__all__} - listed <= set(packages)
