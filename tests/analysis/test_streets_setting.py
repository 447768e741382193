from dataclasses import replace

import numpy as np
import shapely

import gazeway
from gazeway.stimuli.maps import Layer
from tests.support.sessions import build_session, tiny_map


def test_a_stored_sidewalk_is_its_streets_until_the_user_says_otherwise(tmp_path):
    town = tiny_map()
    left, bottom, right, top = town.view.bounds_map
    lines = [shapely.LineString([(left, y), (right, y)]) for y in (bottom + top) / 2 + np.array([0, 8])]
    columns = lines, ["road", "sidewalk"], ["High Street", ""], ["primary", "footway"]
    roads = Layer("roads", "roads", *(np.array(column, object) for column in columns))
    session = gazeway.read_session(
        build_session(tmp_path, stimulus=replace(town, layers=(roads,), route=None))
    )

    def names(**parameters):
        return list(gazeway.analyze(session, **parameters).trial(1).map.scene.network.street_names)

    assert names() == ["High Street", "High Street"]
    assert names(streets={"beside_m": 0}) == ["High Street", ""]
    assert names(streets={"beside_m": 10}) == ["High Street", "High Street"]
