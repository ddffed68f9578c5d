"""Fails when an upgrade of Dagster changes the private API that afb uses."""

import inspect
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions import data_version
from dagster._core.storage import tags

import afb_dag
from afb_dag.engine.layout import OutputLayout
from afb_dag.model.errors import UsageError
from afb_dag.resources import dagster_internals as internals
from afb_dag.resources.instance import open_instance
from tests.libraries import write


def test_no_other_module_uses_it():
    private = re.compile(r"dagster\._|\.daemon_cursor_storage|\.event_log_storage|report_dagster_event|\"\.?dagster/")
    files = Path(afb_dag.__file__).parent.rglob("*.py")
    assert [path.name for path in files if private.search(path.read_text())] == ["dagster_internals.py"]


@pytest.mark.parametrize("method", ["_connect", "has_table", "_has_asset_key_index_cols_on_connection", "dispose"])
def test_each_overridden_method_is_still_there_with_its_parameters(method):
    ours = inspect.signature(vars(internals.PooledEventLog)[method])
    theirs = inspect.signature(getattr(internals.PooledEventLog.__base__, method))
    assert list(ours.parameters) == list(theirs.parameters)


def test_modules_and_types_are_where_they_were():
    assert find_spec(f"{internals.DAEMON_MODULE}.__main__")
    assert hasattr(import_module(internals.NO_COMPUTE_LOGS["module"]), internals.NO_COMPUTE_LOGS["class"])
    assert isinstance(dg.define_asset_job("job"), internals.AssetJob)
    assert internals.HIDDEN_TAG_PREFIX == tags.HIDDEN_TAG_PREFIX


def test_dagster_reads_our_values_tags_and_planned_partitions(tmp_path):
    partitions = dg.StaticPartitionsDefinition(["a", "b"])

    @dg.asset(partitions_def=partitions)
    def failing(context: dg.AssetExecutionContext):
        internals.plan_partition(context.instance, context, context.asset_key, "b")
        raise dg.Failure

    with open_instance(OutputLayout(tmp_path)) as instance:
        internals.store_values(instance, {"key": "value"})
        assert internals.stored_values(instance, {"key", "other"}) == {"key": "value"}
        dg.materialize([failing], instance=instance, partition_key="a", raise_on_error=False)
        assert instance.get_status_by_partition(failing.key, ["b"], partitions)["b"].name == "FAILED"
        parent = dg.AssetKey(["prefix", "parent"])
        written = internals.version_tags(instance, "data", "code", {parent: "version"})
        assert written[data_version.DATA_VERSION_TAG] == "data"
        provenance = data_version.DataProvenance.from_tags(written)
        assert (provenance.code_version, provenance.is_user_provided) == ("code", True)
        assert provenance.input_data_versions == {parent: dg.DataVersion("version")}
        assert provenance.input_storage_ids == {parent: internals.last_event_id(instance)}


@pytest.mark.parametrize("damage", [b"a: [", b"\xff\x00junk", b"- list", b"unknown_key: 1"])
def test_a_damaged_configuration_is_a_message_and_is_left_alone(tmp_path, damage):
    layout = OutputLayout(tmp_path)
    write(layout.dagster_home, {"dagster.yaml": damage})
    with pytest.raises(UsageError, match=r"dagster\.yaml"):
        open_instance(layout)
    assert (layout.dagster_home / "dagster.yaml").read_bytes() == damage


def test_an_emptied_configuration_leaves_telemetry_off(tmp_path):
    write(OutputLayout(tmp_path).dagster_home, {"dagster.yaml": ""})
    with open_instance(OutputLayout(tmp_path)) as instance:
        assert not instance.telemetry_enabled
