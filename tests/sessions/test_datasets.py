from io import BytesIO

import h5py
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazeway.sessions.format.datasets import COMPRESSED, append_rows


@given(st.lists(st.sampled_from([1, 3, 4, 8, 9]), min_size=1, max_size=4), st.integers(0, 99), st.booleans())
def test_hdf5_reads_and_accepts_the_chunks_that_are_packed_for_it(counts, seed, blank):
    dtype = np.dtype([("t_ms", "f8"), ("trial", "i4"), ("corners", "u1", (3,))])
    data = np.random.default_rng(seed).integers(0, 1 if blank else 256, sum(counts) * dtype.itemsize, "u1")
    with h5py.File(BytesIO(), "w") as file:
        table = file.create_dataset("a", (0,), dtype, maxshape=(None,), chunks=(4,), **COMPRESSED)
        for rows in np.split(data.view(dtype), np.cumsum(counts)[:-1]):
            append_rows(table, rows)
        assert table[()].tobytes() == data.tobytes()
