import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.bundled import BUNDLED_STUDIES, bundled_experiment
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.experiment import arranging
from gazeway.experiment.draft import ChangedOnDisk, Draft, named_files
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import plan_session
from gazeway.experiment.rewriting import in_full

BY_HAND = """\
# Our study
title = "Ours"  # a working title

[[blocks]]
name = "first"
trials = [
    # the easy one
    "a",
    { stimulus = "b" },  # the hard one
    "c",
]

# After the break
[[blocks]]
name = "second"

# Again
[[blocks.trials]]
stimulus = "a"  # on purpose

[[blocks.trials]]
stimulus = "c"

# Drawn by us
[maps.a]
layers = "maps\\roads.shp"  # from the canton

[pictures]
b = "b.png"  # a photo

[maps.c]
layers = ["c.gpkg"]
route.path = "r.gpx"

[maps.c.pan_zoom]
zoom_in = 2  # no closer
"""


def comments(text):
    return sorted(re.findall("# .*", text))


def by_hand(folder):
    (folder / "study.toml").write_text(BY_HAND)
    return Draft.open(folder / "study.toml")


def files_of(draft):
    return [draft.file_at(table[key]).resolve() for table, key in named_files(draft.get())]


@pytest.mark.parametrize("template", BUNDLED_STUDIES)
def test_an_edit_of_a_bundled_study_changes_only_its_own_line(template):
    draft, original = Draft.new(template), bundled_experiment(template).read_text("utf-8")
    old_title = draft.get("title")
    draft.set(("title",), "Mine")
    assert draft.text == original.replace(f'title = "{old_title}"', 'title = "Mine"')
    draft.undo()
    assert (draft.text, draft.modified, draft.path) == (original, False, None)
    with pytest.raises(GazewayError, match="comes with Gazeway"):
        draft.save(bundled_experiment(template))


@pytest.mark.parametrize("template", BUNDLED_STUDIES)
def test_saved_elsewhere_it_keeps_its_comments_plan_and_files_also_after_undo(template, tmp_path):
    draft, original = Draft.new(template), load_experiment(bundled_experiment(template))
    files = files_of(draft)
    draft.set(("seed",), 1)
    draft.save(tmp_path / "one" / "mine.toml")
    saved = load_experiment(draft.path)
    assert comments(saved.text) == comments(original.text)
    assert plan_session(saved, 3) == plan_session(original, 3)
    draft.undo()
    assert files_of(draft) == files


def test_save_as_rewrites_relative_paths(tmp_path):
    draft = by_hand(tmp_path)
    draft.save(tmp_path / "deeper" / "copy.toml")
    assert draft.get("maps", "a", "layers") == [{"path": "../maps/roads.shp"}]
    assert draft.get("pictures", "b", "path") == "../b.png"
    assert comments(draft.text) == comments(BY_HAND)


def test_save_as_replaces_no_other_file(tmp_path):
    (other := tmp_path / "other.toml").write_text("# theirs\n")
    with pytest.raises(GazewayError, match="Choose another name"):
        by_hand(tmp_path).save(other, overwrite=True)
    assert other.read_text() == "# theirs\n"


def test_comments_in_a_list_stay_with_their_entries_whatever_these_hold(tmp_path):
    first, second = '{ stimulus = "a", name = "[#, {" },  # beside', '# above\n    "a",'
    text = 'trials = [\n    {}\n    {}\n    # last\n]\n\n[pictures]\na.path = "a.png"\n'
    draft = Draft(text.format(first, second), tmp_path / "study.toml")
    draft.set(("trials",), draft.get("trials")[::-1])
    assert draft.text.split() == text.format(second, first).split()


def test_a_file_changed_meanwhile_is_overwritten_only_on_request(tmp_path):
    draft = by_hand(tmp_path)
    draft.set(("seed",), 2)
    draft.path.write_bytes(b"# theirs\r\n")
    with pytest.raises(ChangedOnDisk):
        draft.save()
    assert draft.path.read_text() == "# theirs\n"
    draft.save(overwrite=True)
    assert draft.path.read_bytes() == draft.text.replace("\n", "\r\n").encode()


def test_comments_move_with_their_trial_and_go_with_their_stimulus(tmp_path):
    draft = by_hand(tmp_path)
    arranging.move(draft, ("blocks", 0, "trials", 0), ("blocks", 0, "trials", 3))
    assert '{ stimulus = "b" }, # the hard one\n    "c",\n    # the easy one\n    "a",' in draft.text
    arranging.move(draft, ("blocks", 1), ("blocks", 0))
    assert '# After the break\n[[blocks]]\nname = "second"' in draft.text
    arranging.remove(draft, ("maps", "a"))
    assert "Drawn by us" not in draft.text
    assert [trial.stimulus for trial in plan_session(draft.experiment(), 1).trials] == ["c", "b", "c"]


def test_any_text_that_the_loader_reads_can_be_edited(tmp_path):
    draft = Draft('[pictures]\na = "scans\\east.png"', tmp_path / "study.toml")
    draft.set(("title",), "Ours")
    assert draft.experiment().keys.pictures["a"].path == "scans/east.png"


def test_a_failed_step_leaves_nothing_and_typing_is_one_step():
    draft = Draft.new()

    def fail():
        with draft.step():
            draft.set(("seed",), 5)
            raise GazewayError

    with pytest.raises(GazewayError):
        fail()
    assert (draft.get("seed"), draft.can_undo) == (None, False)
    for text in ("H", "Hi"):
        draft.set(("welcome",), text, typing=True)
    draft.undo()
    assert draft.get("welcome") is None
    draft.redo()
    assert draft.get("welcome") == "Hi"


def test_a_stimulus_is_prepared_despite_mistakes_elsewhere():
    draft = Draft.new("road-inspection")
    draft.set(("order",), "sideways")
    assert draft.stimulus("case-01", Screen()).route is not None
    with pytest.raises(GazewayError, match="sideways"):
        draft.experiment()


def test_a_picture_among_route_trials_gets_phases_that_suit_it():
    draft = Draft.new("road-inspection")
    arranging.add_stimulus(draft, "pictures", "case-01", {"path": "x.png"}, near=("blocks", 0, "trials", 0))
    trial = plan_session(draft.experiment(), 1).trials[1]
    assert (trial.stimulus, [phase.task for phase in trial.phases]) == ("case-01-2", ["view"])


@settings(max_examples=25)
@given(st.data())
def test_any_edits_are_written_faithfully_and_keep_every_comment(tmp_path_factory, data):
    draft = Draft(BY_HAND, tmp_path_factory.getbasetemp() / "study.toml")
    for _ in range(6):
        values = arranging.written_out(draft)
        lists = arranging.trial_lists(values)
        trials = [(*block, "trials", i) for block, each in lists.items() for i in range(len(each))]
        ends = [(*block, "trials", len(each)) for block, each in lists.items()]
        stimuli = [(kind, name) for name, kind in arranging.stimulus_kinds(values).items()]
        place = data.draw(st.sampled_from([*trials, *lists, *stimuli]))
        match data.draw(st.sampled_from(["move", "twin", "rename", "write", "block"])):
            case "move" if place in trials:
                arranging.move(draft, place, data.draw(st.sampled_from(trials + ends)))
            case "move" if place in lists:
                arranging.move(draft, place, ("blocks", 0))
            case "twin":
                arranging.duplicate(draft, place)
            case "rename":
                name = arranging.free_name(
                    data.draw(st.sampled_from(['é "x"', "a.b", "trials"])), dict(map(reversed, stimuli))
                )
                arranging.rename(draft, place, name)
            case "write":
                text = data.draw(st.text("a\"\\\n\r\t\0[]'é") | st.just("a\n\n#b\n[c]\n"))
                draft.set((*place, "instructions"), text)
            case "block":
                arranging.add_block(draft)
        assert in_full(tomllib.loads(draft.text)) == draft.get()
        assert comments(draft.text) == comments(BY_HAND)
