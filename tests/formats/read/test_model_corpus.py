import csv

import numpy as np

from afb_dag.formats.reading import read_file
from afb_dag.model.files import Files
from tests.formats.read.model_files import bounds

# The index has this stage's stale `extent` attributes times their scale. These are the cubes' own sides.
CORRECTED = {"cartpole_instanced": "0.24 x 8 x 1.07"}


def test_every_stage_and_model_has_its_listed_size(corpus):
    with open(corpus / "index.csv", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["group"] in ("usd", "articulated")]
    assert rows
    for row in rows:
        reading = read_file(corpus / row["path"], Files.around(corpus / row["path"]))
        listed = [float(side) for side in CORRECTED.get(row["name"], row["extent_m"]).split(" x ")]
        size = np.ptp(bounds(reading.scene), axis=0) * reading.metres_per_unit
        np.testing.assert_allclose(size, listed, rtol=1e-3, err_msg=row["name"])
        assert reading.up_axis == row["up_axis"]
