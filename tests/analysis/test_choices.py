import pandas as pd
import pytest
from PIL import Image

from gazeway.analysis.study.run import run_study
from gazeway.analysis.study.tables import study_table
from gazeway.cli import main


def test_real_choices_give_the_published_counts(reference_data, tmp_path):
    source = reference_data / "studies" / "snack-choice"
    Image.new("L", (1280, 1024), 255).save(tmp_path / "grid.png")
    experiment = tmp_path / "snacks.toml"
    experiment.write_text(
        f"trials = ['grid']\n[pictures.grid]\npath = 'grid.png'\naois = '{source / 'aois.csv'}'\n"
    )
    options = ["--screen-px", "1280x1024", "--screen-mm", "376x301", "--distance-mm", 650]
    options += ["--responses", source / "trials.csv", "--experiment", experiment, "--trial", "grid*=grid"]
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, ["import", source / "fixations.csv", "--out", tmp_path, *options])))
    study = run_study(tmp_path, workers=1)

    rows = study_table(study, "trial_summary")
    assert (len(rows), rows["participant"].nunique(), rows["fixations"].sum()) == (1177, 25, 16768)
    counts = {"first": 104, "last": 556, "longest": 567}
    assert {look: (rows[f"{look}_aoi"] == rows["chosen"]).sum() for look in counts} == counts
    assert study_table(study, "study_looks").set_index("look")["choices"].to_dict() == counts
    assert round(study_table(study, "alternatives")["dwell_ms"].sum()) == 4_307_924
    given = pd.read_csv(source / "trials.csv")
    assert rows["response_time_ms"].round().tolist() == given["response_time_ms"].tolist()
    shares = study_table(study, "study_choices").query("by == 'chosen'").set_index("value")
    assert shares["choices"].to_dict() == given["chosen"].value_counts().to_dict()
    cascade = study_table(study, "study_cascade").set_index("before_choice_ms")
    assert cascade.loc[0, "low"] > cascade.loc[2900, "high"] and cascade.loc[2900, "low"] > 1 / 16
