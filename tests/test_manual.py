"""The manual's links, and the names that it promises."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

import gazeway
from gazeway.cli import build_app
from gazeway.gui.manual import anchor_of

PROJECT = Path(__file__).parents[1]
README, DOCS = PROJECT / "README.md", PROJECT / "docs"
PAGES = [README, PROJECT / "CHANGELOG.md", PROJECT / "stimuli/README.md", *sorted(DOCS.rglob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return set(map(anchor_of, headings))


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path if path else page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(PROJECT).as_posix())
def test_every_link_resolves(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_leads_to_every_page_and_no_picture_is_unused():
    listed = {path for page in (README, DOCS / "trackers/README.md") for path, _ in links(page)}
    assert {page.resolve() for page in DOCS.rglob("*.md")} <= listed
    shown = {path for page in PAGES for path, _ in links(page)}
    assert {picture.resolve() for picture in DOCS.rglob("*.png")} <= shown


def test_every_page_that_the_source_names_exists():
    files = [*(PROJECT / "app").rglob("*.py"), *(PROJECT / "experiments").glob("*.toml"), PROJECT / "main.py"]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named and [page for page in named if not (PROJECT / page).exists()] == []


def test_every_command_and_option_is_documented():
    commands = get_command(build_app()).commands
    assert set(commands) <= set(re.findall(r"`(\w+)", prose(DOCS / "commands.md")))
    options = {name for command in commands.values() for each in command.params for name in each.opts}
    documented = set(re.findall(r"--[\w-]+", "".join(page.read_text("utf-8") for page in DOCS.rglob("*.md"))))
    assert {name for name in options if name.startswith("--")} <= documented


def test_the_python_page_lists_the_public_names():
    first_table = prose(DOCS / "python.md").partition("\n## ")[0]
    assert set(re.findall(r"^\| `(?:results\.)?(\w+)", first_table, re.M)) == set(gazeway.__all__)


def test_no_page_shows_an_inner_module():
    packages = "|".join(path.parent.name for path in Path(gazeway.__file__).parent.glob("*/__init__.py"))
    inner = re.compile(rf"\bgazeway\.(?:{packages})\b")
    assert [page.name for page in PAGES if inner.search(page.read_text("utf-8"))] == []
