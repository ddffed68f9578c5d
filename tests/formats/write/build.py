"""Runs the writers' stages on an item's records, as the pipeline would."""

import mujoco
from pxr import Usd

from afb_dag.model.physics import ItemPhysics
from afb_dag.model.results import Result, uncached
from afb_dag.model.settings.about import About
from afb_dag.model.settings.runtime import Runtime, SimulationSettings
from afb_dag.stages.art_layer import art_layer
from afb_dag.stages.geo_layer import geo_layer
from afb_dag.stages.mjcf_model import mjcf_model
from afb_dag.stages.package import package
from afb_dag.stages.phy_layer import phy_layer
from afb_dag.stages.sem_layer import sem_layer


def run_stages(item, about=None, runtime=None, tuning=(), edit=None, upstream=None):
    """The results by asset. `edit(path, content)` may damage files before the package stage sees them."""
    scene, review, about = item.scene, item.review, about or About()
    named = {"name": item.name, "profile": item.profile}
    simulated = {"simulation": SimulationSettings("mine", {"mine": runtime or Runtime()}, tuple(tuning))}
    physics = item.mechanism, item.colliders, item.mass, item.materials
    results = {
        "mtl_layer": Result(scene.surfaces, files=item.files),
        "mesh_validation": Result(None),
        "geo_layer": geo_layer(scene, name=item.name),
        "phy_layer": phy_layer(scene, *physics[1:], review, **named),
        "art_layer": art_layer(scene, item.mechanism, review, **named),
        "sem_layer": sem_layer(
            scene, scene.surfaces, item.grasps, review, uncached, name=item.name, about=about, material="abs"
        ),
        "mjcf_model": mjcf_model(scene, scene.surfaces, *physics, item.grasps, uncached, **named, **simulated),
        "scenarios": Result(None),
        **(upstream or {}),
    }
    for asset, result in results.items() if edit else ():
        files = {path: content for path, data in result.files.items() if (content := edit(path, data)) is not None}
        results[asset] = Result(result.record, result.findings, files=files)
    layers = [results[f"{owner}_layer"].record for owner in ("phy", "art", "sem")]
    settings = {"source_name": "source.obj", "about": about, **named, **simulated}
    return results | {
        "package": package(ItemPhysics(scene, {}, *physics), review, *layers, results, uncached, **settings)
    }


def package_files(results):
    return {path: content for result in results.values() for path, content in result.files.items()}


class Built:
    """A package on disk."""

    def __init__(self, item, parent, **options):
        self.item, self.folder, self.results = item, parent / item.name, run_stages(item, **options)
        self.status, self.findings = self.results["package"].record, self.results["package"].findings
        for path, content in package_files(self.results).items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(content)
        self.usd, self.xml = self.folder / f"{item.name}.usda", self.folder / f"mjcf/{item.name}.xml"

    def stage(self, muted=False):
        stage = Usd.Stage.Open(str(self.usd))
        if muted:
            stage.MuteLayer(str(self.folder / "layers/proposals.usda"))
        return stage

    def model(self):
        return mujoco.MjModel.from_xml_path(str(self.xml))
