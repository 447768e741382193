"""The tutorials name the window's own labels and the bundled files, and their commands run as printed."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gazeway.cli import main

PROJECT = Path(__file__).parents[1]
TUTORIALS = {page.name: page.read_text("utf-8") for page in sorted(PROJECT.glob("docs/tutorial*.md"))}


@pytest.mark.parametrize("name", TUTORIALS)
def test_every_label_and_file_exists(name):
    text = " ".join(TUTORIALS[name].split())
    source = "".join(file.read_text("utf-8") for file in PROJECT.glob("app/gazeway/**/*.py"))
    written = set(re.findall(r'"([^"\n]*?)…?"', source.replace("&", "")))
    labels = {label.rstrip("…") for path in re.findall(r"\*\*(.+?)\*\*", text) for label in path.split(" > ")}
    # The window completes these with a kind of thing, or with a stimulus's name.
    completed = ("Add a ", "Mark the ", "With ")
    assert labels and [label for label in labels - written if not label.startswith(completed)] == []
    files = re.findall(r"`([\w-]+/[\w.-]+)`", text)
    assert files and [file for file in files if not (PROJECT / "stimuli" / file).exists()] == []


def test_the_price_studys_commands_lead_to_its_workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("experiments", "stimuli/price-study", "stimuli/catalog-browsing"):
        shutil.copytree(PROJECT / folder, folder)
    text = TUTORIALS["tutorial-prices.md"]
    for line in re.search(r"```sh\n(.*?)```", text, re.S)[1].splitlines():
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line)[1:])
        assert not ended.value.code, line

    sheet = pd.read_excel("recordings/prices/results/results.xlsx")
    promised = re.findall(r"`(\w+)`", re.search(r"has a row for each trial,(.*?)\.\n", text, re.S)[1])
    choices = sheet.query("stimulus == 'Auswahl'")
    assert len(promised) == 6 and choices[promised].notna().all(axis=None)
    assert choices["condition"].value_counts().to_dict() == {"control": 2, "discount": 2}
