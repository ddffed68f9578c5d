import runpy
import shutil
from importlib import import_module
from pathlib import Path

import dagster as dg
import pytest
import yaml

import afb_dag
from afb_dag.engine.graph import ASSETS
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.plan import Plan
from afb_dag.resources.dagster_internals import last_check_passed
from afb_dag.resources.instance import open_instance
from tests.assets.views import colours, materialised, unsynced
from tests.libraries import add_box, edit

ROOT = Path(__file__).parents[2]
GREEN_RED_GREEN = {"a": "MATERIALIZED", "b": "FAILED", "c": "MATERIALIZED"}


def latest(instance, asset, item):
    records = instance.fetch_materializations(dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[item]), 1)
    return records.records[0].asset_materialization


def backfill(library, instance, assets, first, last):
    job = afb_dag.library_definitions(library).get_repository_def().get_job("__ASSET_JOB")
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    keys = [dg.AssetKey(asset) for asset in assets]
    return job.execute_in_process(instance=instance, asset_selection=keys, tags=tags, raise_on_error=False)


def test_the_workspace_loads_every_asset_described_and_grouped(tmp_path, monkeypatch):
    monkeypatch.setenv("AFB_LIBRARY", str(tmp_path / "not_there"))
    (location,) = yaml.safe_load((ROOT / "workspace.yaml").read_text())["load_from"]
    defs = getattr(import_module(location["python_module"]["module_name"]), location["python_module"]["attribute"])()
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.path[0]: spec for spec in defs.resolve_all_asset_specs()}
    assert specs.keys() == {*ASSETS, *(f"{a}_inputs" for a in ASSETS), "source_files", "library_catalog", "report"}
    parents = {dep.asset_key.path[0] for dep in specs["package"].deps}
    assert parents >= {"collider", "mass_record", "review", "package_inputs"}
    assert all(spec.description and spec.group_name != "default" for spec in specs.values())
    assert dg.AssetKey("repaired_mesh") in {dep.asset_key for dep in specs["collider"].deps}
    assert dg.AssetKey("collider") not in {dep.asset_key for dep in specs["mass_record"].deps}


def test_a_partition_shows_its_figures_and_a_failed_item_alone_is_red(library, instance):
    assert colours(instance, "package") == GREEN_RED_GREEN
    mass = latest(instance, "mass_record", "a")
    assert mass.metadata["mass_kg"].value == pytest.approx(0.2)
    assert mass.tags["dagster/data_version"] != latest(instance, "mass_record", "c").tags["dagster/data_version"]
    assert "data:image/png" in latest(instance, "mesh_validation", "a").metadata["picture"].value
    assert unsynced(library, instance, "a") == set()


def test_a_rebuild_that_fails_a_gate_turns_red_and_green_again(library, instance):
    edit(library / "a/item.yaml", "kg: 0.2", "kg: 200")
    assert afb_dag.build(library)["a"].status == "failed"
    assert colours(instance, "package") == GREEN_RED_GREEN | {"a": "FAILED"}
    key = dg.AssetCheckKey(dg.AssetKey("mass_record"), "passes")
    (check,) = instance.event_log_storage.get_asset_check_execution_history(key, limit=1)
    assert (check.evaluation.partition, check.evaluation.passed) == ("a", False)
    edit(library / "a/item.yaml", "kg: 200", "kg: 0.2")
    afb_dag.build(library)
    assert colours(instance, "package") == GREEN_RED_GREEN
    assert unsynced(library, instance, "a") == set()


def test_a_backfill_recomputes_only_what_was_chosen_and_the_rest_stays_stale(library, instance):
    edit(library / "library.yaml", "tolerance_mm: 2", "tolerance_mm: 1")
    result = backfill(library, instance, ["collider", "repaired_mesh"], "a", "a")
    assert result.success
    assert materialised(result) == {("repaired_mesh", "a"): False, ("collider", "a"): True}
    assert "collider_validation" in unsynced(library, instance, "a")
    plan = Plan(library)
    assert plan.reasons("a")["collider_validation"] == ["collider was rebuilt"]
    assert "collider" in plan.reasons("c").keys() - plan.reasons("a").keys()
    assert "collider" not in afb_dag.build(library)["a"].computed
    assert unsynced(library, instance, "a") == set()


def test_a_backfill_over_a_range_reports_hits_and_fails_only_the_bad_item(library, instance):
    result = backfill(library, instance, ASSETS, "a", "c")
    assert materialised(result) == {(asset, item): False for asset in ASSETS for item in "ac"}
    assert colours(instance, "collider") == GREEN_RED_GREEN


def test_a_wiped_instance_is_told_everything_again_without_computing(library):
    layout = OutputLayout.of(library, None)
    shutil.rmtree(layout.dagster_home)
    assert all(item.computed == () for item in afb_dag.build(library).items)
    with open_instance(layout) as instance:
        assert colours(instance, "collider") == GREEN_RED_GREEN
        assert unsynced(library, instance, "c") == set()


def test_a_user_s_asset_loads_records_and_packages(library, instance, monkeypatch):
    monkeypatch.setenv("AFB_LIBRARY", str(library))
    defs = runpy.run_path(str(ROOT / "docs/examples/own_project.py"))["defs"]()
    job = defs.get_repository_def().get_job("__ASSET_JOB")
    result = job.execute_in_process(
        instance=instance, partition_key="a", asset_selection=[dg.AssetKey("training_card")]
    )
    assert result.output_for_node("training_card") == {"geoms": 2, "mass_kg": pytest.approx(0.2)}


def test_two_libraries_share_a_deployment_and_hand_on_their_catalogues_and_reports(library, instance, tmp_path):
    other = shutil.copytree(library, tmp_path / "other", ignore=shutil.ignore_patterns("b", "c", "build"))

    @dg.asset(ins={name: dg.AssetIn(["two", name]) for name in ("library_catalog", "report", "source_files")})
    def summary(library_catalog, report, source_files):
        return list(library_catalog.name), report.is_file(), list(source_files["a"])

    both = [afb_dag.library_definitions(root, key_prefix=key) for root, key in ((library, "one"), (other, "two"))]
    defs = dg.Definitions.merge(*both, dg.Definitions([summary]))
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_job_def("two__afb_build").execute_in_process(instance=instance).success
    assert instance.get_dynamic_partitions(afb_dag.item_partitions("two").name) == ["a"]
    assert instance.get_materialized_partitions(dg.AssetKey(["two", "package"])) == {"a"}
    assert not instance.get_materialized_partitions(dg.AssetKey(["one", "package"]))
    (other / "build/catalog.parquet").unlink()
    keys = [dg.AssetKey(["two", "library_catalog"]), dg.AssetKey(["two", "report"]), summary.key]
    job = defs.get_repository_def().get_job("__ASSET_JOB")
    result = job.execute_in_process(instance=instance, asset_selection=keys)
    assert result.output_for_node("summary") == (["a"], True, ["a/box.obj"])


def test_a_user_s_asset_gets_nothing_failed_or_stale(library, instance):
    @dg.asset(ins={"package": dg.AssetIn(), "mass_record": dg.AssetIn()})
    def everything(package, mass_record):
        return set(package), set(mass_record)

    @dg.asset(partitions_def=afb_dag.ITEMS, ins={"package": dg.AssetIn()})
    def single(package):
        return package

    defs = dg.Definitions.merge(afb_dag.library_definitions(library), dg.Definitions([everything, single]))
    job = defs.get_repository_def().get_job("__ASSET_JOB")

    def run(asset, **options):
        return job.execute_in_process(instance=instance, asset_selection=[asset.key], raise_on_error=False, **options)

    assert run(everything).output_for_node("everything") == ({"a", "c"}, {"a", "c"})
    edit(library / "a/item.yaml", "kg: 0.2", "kg: 200")
    for _ in ("stale", "failed"):
        assert run(everything).output_for_node("everything") == ({"c"}, {"c"})
        assert not run(single, partition_key="a").success
        assert afb_dag.build(library)["a"].usd is not None


def test_a_failing_item_heads_its_check_however_often_others_pass_it(library, instance):
    edit(library / "a/item.yaml", "kg: 0.2", "kg: 500")
    for mass_kg in (0.05, 0.06, 0.07):
        add_box(library, "c", f"mass: {{kg: {mass_kg}}}", size=(0.05, 0.05, 0.03))
        assert afb_dag.build(library).notes == ()
        assert last_check_passed(instance, dg.AssetCheckKey(dg.AssetKey("mass_record"), "passes")) is False
