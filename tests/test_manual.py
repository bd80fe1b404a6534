"""Runs what the README and the docs show. ARCHITECTURE.md says how their blocks are marked."""

import dataclasses
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import plainly
from plainly import estimators
from plainly.cli.app import app, run
from plainly.exporting import TARGETS
from plainly.learners import LEARNERS
from plainly.learners.clustering import CLUSTERERS

pytestmark = [pytest.mark.thinned, pytest.mark.filterwarnings("ignore::plainly.PlainlyWarning")]

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", "ARCHITECTURE.md", *sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOT_RUN = re.compile(r"pytest|pip |\.ci/|(python )?benchmarks/")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run_line(line):
    """plainly runs in this process, which is much quicker, unless the line needs a shell."""
    line = line.removeprefix("python3 run.py ")
    words = shlex.split(line, comments=True)
    if not words or NOT_RUN.match(line) or (words[0] in ("swipl", "dot") and not shutil.which(words[0])):
        return
    if words[0] == "plainly" and not {"|", ">", "<"} & set(words):
        status = run(words[1:])
    else:
        path = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
        done = subprocess.run(["sh", "-c", f"{path}; {line}"], stdout=subprocess.PIPE, text=True)
        print(done.stdout)
        status = done.returncode
    assert status == (1 if line.endswith("# exits with 1") else 0), line


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_shows_is_so(page, tmp_path, monkeypatch, capsys):
    for folder in ("examples", "tests/importing/weka"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, block in BLOCK.findall(text_of(page)):
        if language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                run_line(line)
        elif language == "python":
            exec(block, names)
        elif language == "output":
            printed = "".join(capsys.readouterr())
            assert not [line for line in block.splitlines() if line not in printed], printed
        elif block.startswith("plainly 1 "):
            plainly.parse(block)
        else:
            assert language or not block.startswith(("plainly ", "$ ", "python3 ")), f"Mark it as sh: {block}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        target = (ROOT / page).parent / (path or Path(page).name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], path


def test_the_manual_leaves_nothing_out():
    classes = [
        name for name in vars(estimators) if re.fullmatch(r"(?!Plainly).+(ifier|Regressor|erer)", name)
    ]
    wanted = {
        "README.md": ["(ARCHITECTURE.md)", "(docs/README.md)"],
        "docs/README.md": [f"({page[5:]})" for page in PAGES[2:] if page != "docs/README.md"],
        "docs/commands.md": [f"`plainly {name} " for name in app.commands],
        "docs/learners.md": [f"`{name}`" for name in (*LEARNERS, *CLUSTERERS)],
        "docs/python.md": [
            *(f"`{name}(" for name in plainly.__all__ if name.islower()),
            *(f"`{name}`" for name in (*classes, *TARGETS)),
        ],
    }
    assert not [(page, word) for page, words in wanted.items() for word in words if word not in text_of(page)]


def field_names(result):
    """The public fields of a result, and of the results inside it."""
    if isinstance(result, tuple):
        return set().union(*map(field_names, result))
    if not dataclasses.is_dataclass(result) or isinstance(result, plainly.Model):
        return set()
    names = {field.name for field in dataclasses.fields(result) if not field.name.startswith("_")}
    return names.union(*(field_names(getattr(result, name)) for name in names))


def test_the_reference_names_every_field_of_every_result():
    saved = ROOT / "tests" / "saved" / "1"
    rows, towers = saved / "rows.csv", saved / "towers"
    kinds = ("rules", "model-tree", "rectangles", "neighbors", "em")
    models = [plainly.load(saved / f"{kind}.plainly") for kind in kinds]
    models.append(plainly.load(saved.parent / "2" / "scorecard.plainly"))
    cases = [*((model, rows) for model in models), (plainly.load(saved / "program.plainly"), towers)]
    results = {
        "evaluate": [plainly.evaluate(rows, y, learner="table", folds=2) for y in ("species", "body_mass_g")],
        "score": [plainly.score(model, rows) for model in models],
        "compare": [plainly.compare(rows, "species", learners=["oner", "model-tree"], folds=2)],
        "explain": [plainly.explain(*case, row) for case in cases for row in (1, 2, 4)],
        "diff": [plainly.diff(models[0], plainly.load(saved / "stale.plainly"), data=rows)],
        "inspect": [
            plainly.inspect(rows, "species"),
            plainly.inspect(saved / "program-constants", "customers.churned"),
        ],
    }
    sections = dict(part.split("\n", 1) for part in text_of("docs/results.md").split("\n## "))
    for function, found in results.items():
        text = sections[function]
        text += "".join(
            body for title, body in sections.items() if f"(#{title.lower().replace(' ', '-')})" in text
        )
        assert not {name for name in field_names(tuple(found)) if f"`{name}`" not in text}, function


@pytest.mark.parametrize("name", app.commands)
def test_each_flag_is_in_the_manual_and_the_examples_in_help_parse(name):
    command, manual = app.commands[name], "".join(map(text_of, PAGES))
    for option in (param for param in command.params if param.param_type_name == "option"):
        assert any(word in manual for word in (*option.opts, *option.secondary_opts, f"| `{option.name}` |"))
    examples = re.findall(rf"^ +plainly {name} ([^>|\n]*)", command.help, re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(name, shlex.split(example))
