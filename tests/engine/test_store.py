from pathlib import Path

import numpy as np
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from afb_dag.engine.codec import decode, encode
from afb_dag.engine.store import DamagedCacheError, Store
from afb_dag.model.arrays import Mesh
from afb_dag.model.errors import TransientError
from afb_dag.model.settings.collider import ColliderSettings


@pytest.mark.parametrize("seed", range(5))
def test_a_record_comes_back_with_the_same_bytes(seed):
    rng = np.random.default_rng(seed)
    mesh = Mesh(np.asfortranarray(rng.normal(size=(rng.integers(0, 9), 3))), rng.integers(0, 9, (4, 3))[:, ::-1])
    record = {"map": [mesh, b"\0raw", None, float("inf"), rng.random()], "settings": ColliderSettings(tolerance_mm=2)}
    restored = decode(encode(record))
    assert encode(restored) == encode(record)
    assert np.array_equal(restored["map"][0].vertices, mesh.vertices)
    assert restored["map"][1:] == tuple(record["map"][1:])
    assert restored["settings"].model_fields_set == {"tolerance_mm"}


def test_a_stored_record_can_name_only_our_record_classes():
    data = encode(Mesh(np.zeros((0, 3)), np.zeros((0, 3), int)))
    for name in (b"afb_dag.model.arrays:np  ", b"subprocess:Popen         "):
        forged = data.replace(b'afb_dag.model.arrays:Mesh"', name.strip() + b'"' + b" " * name.count(b" "))
        with pytest.raises(TypeError, match="not a record"):
            decode(forged)


def test_damage_is_never_taken_for_content(tmp_path):
    store = Store(str(tmp_path))
    checksum = store.put(b"hulls")
    store.remember("key", checksum)
    assert (store.get(checksum), store.recall("key")) == (b"hulls", checksum)
    Path(store.path("objects", checksum)).write_bytes(b"hullz")
    entry = Path(store.path("entries", "key"))
    entry.write_bytes(entry.read_bytes().replace(checksum.encode(), b"0" * 64))
    assert store.recall("key") is None
    with pytest.raises(DamagedCacheError):
        store.get(checksum)


def test_a_dropped_connection_is_a_fault_that_may_pass(monkeypatch):
    def drop(*arguments):
        raise RuntimeError("connection closed")

    store = Store("memory://dropped")
    for method, attempt in (("pipe_file", lambda: store.put(b"data")), ("cat_file", lambda: store.recall("key"))):
        monkeypatch.setattr(MemoryFileSystem, method, drop)
        with pytest.raises(TransientError, match=r"cannot be reached.*connection closed"):
            attempt()
