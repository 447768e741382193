import h5py
import numpy as np
import pytest

from gazeway.sessions.format import datasets


@pytest.mark.parametrize("count", [500, 2048, datasets.BLOCK_ROWS, datasets.BLOCK_ROWS + 2049])
def test_a_long_table_reads_as_hdf5_reads_it_and_damage_shows(tmp_path, monkeypatch, count):
    monkeypatch.setattr(datasets, "_LONG_ROWS", 0)
    rng = np.random.default_rng(count)
    rows = datasets.rows_of({"t_ms": rng.random(count), "part": rng.integers(0, 9, count, "i2")})
    with h5py.File(tmp_path / "table.h5", "w") as file:
        table = file.create_dataset(
            "rows", data=rows, maxshape=(None,), chunks=(2048,), **datasets.COMPRESSED
        )
        assert np.array_equal(np.concatenate(list(datasets.finished_blocks_of(table))), rows)
        packed = bytearray(table.id.read_direct_chunk((0,))[1])
        packed[len(packed) // 2] ^= 1
        table.id.write_direct_chunk((0,), bytes(packed))
        with pytest.raises(ValueError, match="cannot be unpacked"):
            list(datasets.finished_blocks_of(table))
