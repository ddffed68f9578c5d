import csv

import numpy as np
import pytest
from scipy.spatial import KDTree

from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.settings.source import SourceSettings
from afb_dag.stages.source_geometry import source_geometry
from tests.formats.read.samples import area, only_part, triangles, volume


def rows(corpus):
    with open(corpus / "index.csv", newline="", encoding="utf-8") as stream:
        return [row for row in csv.DictReader(stream) if row["group"] in ("objects", "formats")]


def stage(corpus, row):
    path = corpus / row["path"]
    settings = SourceSettings(suffix=path.suffix, default_unit=row["unit"].replace("none", "m"), up_axis="Z")
    return source_geometry(Files.around(path), source=settings)


def test_every_file_has_its_listed_size_and_triangles(corpus):
    for row in rows(corpus):
        if row["faces"] == "0":
            with pytest.raises(InputError, match="point cloud"):
                stage(corpus, row)
            continue
        figures = stage(corpus, row).figures
        listed = (row["extent_m"] or row["notes"].split("file units ")[1].split(";")[0]).split(" x ")
        assert [figures[f"size_{axis}_m"] for axis in "xyz"] == pytest.approx(list(map(float, listed)), rel=1e-3), row[
            "name"
        ]
        assert figures["triangles"] == int(row["faces"]) or row["path"].endswith(".step"), row["name"]


def test_area_volume_and_uvs_agree_with_trimesh(corpus):
    import trimesh

    for row in rows(corpus):
        if row["name"] in (
            "gltf_milk_truck",
            "art_dishrack_plates",
            "art_cooking_pot",
            "3mf_components",
            "dae_inch_instanced",
        ):
            scene, peer = stage(corpus, row).record, trimesh.load_scene(corpus / row["path"], process=False).to_mesh()
            metres = scene.conversion.metres_per_unit
            assert area(scene) == pytest.approx(peer.area * metres**2, rel=1e-5)
            assert volume(scene) == pytest.approx(np.linalg.det(peer.triangles).sum() / 6 * metres**3, rel=1e-5)
            if row["name"].startswith("art_"):
                ours = np.dstack([triangles(scene), only_part(scene).uvs]).reshape(-1, 5)
                assert KDTree(np.c_[peer.vertices, peer.visual.uv]).query(ours)[0].max() < 1e-6
