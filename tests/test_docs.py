"""Runs every snippet in the docs, with training and sampling cut short."""

import re
import shlex
from pathlib import Path

import pytest
from examples import QUIET

import catdiff

ROOT = Path(__file__).parents[1]
SHORT = [
    *QUIET,
    "trainer.max_steps=2",
    "batch.val_size=4",
    "batch.size=4",
    "sampler.steps=2",
    "num_samples=3",
]


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    def short(data, overrides, fit=catdiff.fit, **more):
        return fit(data, overrides=overrides + SHORT, **more)

    monkeypatch.setattr(catdiff, "fit", short)


@pytest.mark.parametrize(
    "page", ["graphs", "molecules", "sequences", "steering", "api", "extending"]
)
def test_snippets_run(page, command, tmp_path, monkeypatch):
    names = {}
    monkeypatch.syspath_prepend(tmp_path)
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    snippets = re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", text, re.S | re.M)
    assert 2 * len(snippets) == text.count("```") > 0
    for language, file, code in snippets:
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            with (tmp_path / file).open("a") as out:
                out.write(code)
        elif language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                name, *arguments = shlex.split(
                    line.removeprefix("PYTHONPATH=. ").removeprefix("catdiff-")
                )
                command(name, *arguments, *(SHORT if name == "train" else []))
                for out in re.findall(r"out=(\S+)", line):
                    assert (tmp_path / out).stat().st_size


def test_the_readmes_python_runs():
    names = {}
    exec(
        re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[0], names
    )
    assert [len(graph) for graph in names["new_trees"]] == [12] * 10


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w ]", "", h).lower().replace(" ", "-") for h in headings
                ]
