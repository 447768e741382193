from dataclasses import replace

from gazeway.sessions.reader import read_session
from tests.support.sessions import build_session, tiny_map


def test_a_hidden_layer_that_an_early_session_matched_unasked_is_matched_no_more(tmp_path):
    town = tiny_map()
    roads = town.layers[0]
    unasked = replace(roads, name="labels", visible=False, followed=False)
    asked = replace(roads, name="paths", visible=False)
    path = build_session(tmp_path, stimulus=replace(town, layers=(roads, unasked, asked)))
    layers = read_session(path).stimuli["tiny"].stimulus.layers
    assert [layer.matched for layer in layers] == [True, False, True]
