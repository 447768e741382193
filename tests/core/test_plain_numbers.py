import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeway.core.number_columns import plain_numbers, written_numbers

CELLS = st.sampled_from(
    [
        *("", "-", ".", "0", "12", "1e3", "1.5", "1,5", "1.234", "1,234", "1234,567", "0.1234", "1-2"),
        *("NA", " 7 ", "+7", "inf", "nan", "left", "1.2.3", "4 px", "1 234"),
    ]
)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=2), st.sampled_from([".", ",", None]))
def test_the_quick_way_agrees_with_the_careful_one(rows, usual):
    columns = [pa.chunked_array([cells], pa.large_string()) for cells in zip(*rows, strict=True)]
    if quick := plain_numbers(columns, ["px", ""], usual):
        np.testing.assert_equal(quick, written_numbers(columns, ["px", ""], usual))
