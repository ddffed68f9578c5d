import json
import shutil
from pathlib import Path

import dagster as dg
import pytest

import afb_dag
from afb_dag.assets.items import run_config
from afb_dag.assets.names import Names
from afb_dag.engine.disk import stamp
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.plan import MAX_ATTEMPTS, Plan
from afb_dag.report.site import Site
from afb_dag.resources.liveness import fail_dead_runs, heartbeat
from tests.assets.views import materialised
from tests.libraries import add_box, edit, published


class Daemon:
    """Ticks the sensor and launches what it asks for, as Dagster's daemon does."""

    def __init__(self, library, instance):
        self.defs, self.instance, self.cursor = afb_dag.library_definitions(library), instance, None
        self.job = self.defs.resolve_job_def("afb_build")

    def tick(self):
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.defs)
        data = self.defs.resolve_sensor_def("afb_library_changes").evaluate_tick(context)
        self.cursor, self.reason, self.requests = data.cursor, data.skip_message, data.run_requests
        return [
            request.run_config["ops"]["afb_items"]["config"]["names"] for request in self.requests if request.run_config
        ]

    def launch(self):
        results = [
            self.job.execute_in_process(r.run_config, self.instance, raise_on_error=False) for r in self.requests
        ]
        return {key for result in results for key, computed in materialised(result).items() if computed}


@pytest.fixture
def daemon(library, instance):
    return Daemon(library, instance)


def test_added_edited_renamed_and_removed_items(library, instance, daemon):
    assert daemon.tick() == []  # The junk item is not tried again.
    edit(library / "a/item.yaml", "0.2", "0.3")
    (library / "c").rename(library / "d")
    assert daemon.tick() == [["a", "d"]]
    assert {key for key in daemon.launch() if key[0] in ("mass_record", "collider")} == {("mass_record", "a")}
    assert sorted(instance.get_dynamic_partitions(afb_dag.ITEMS.name)) == ["a", "b", "d"]
    shutil.rmtree(library / "d")
    assert daemon.tick() == [[]]
    daemon.launch()
    assert [path.name for path in (library / "build/drafts").iterdir()] == ["a"]
    assert list(afb_dag.load_catalog(library / "build").name) == ["a", "b"]
    assert daemon.tick() == []


def test_an_approval_is_noticed(library, daemon):
    (library / "c/approvals.json").write_text("{}")
    assert daemon.tick() == [["c"]]


def test_a_file_that_is_still_being_copied_is_left_alone(library, daemon, monkeypatch):
    add_box(library, "new")
    edit(library / "a/item.yaml", "0.2", "0.3")
    (library / "new/texture.png").write_bytes(b"the first half")
    monkeypatch.setattr("afb_dag.sensors.watch.changed_within", lambda path, seconds: path.endswith("texture.png"))
    assert daemon.tick() == [["a"]]
    monkeypatch.undo()
    edit(library / "library.yaml", "settle_s: 0", "settle_s: 3600")
    assert daemon.tick() == []


def test_a_missing_library_withdraws_nothing(library, instance, tmp_path):
    before, daemon = published(library / "build"), Daemon(library, instance)
    daemon.defs = afb_dag.library_definitions(tmp_path / "unmounted", library / "build")
    assert daemon.tick() == []
    assert "not there" in daemon.reason
    assert published(library / "build") == before


@pytest.mark.parametrize(("death", "value"), [("_started", lambda pid: 0.0), ("_SILENCE_S", -1)])
def test_the_items_of_a_run_are_launched_again_only_once_it_is_dead(
    library, instance, daemon, monkeypatch, death, value
):
    edit(library / "a/item.yaml", "0.2", "0.3")
    run = instance.create_run_for_job(
        daemon.job, run_config=run_config(Names(), ["a"]), status=dg.DagsterRunStatus.STARTED
    )
    with heartbeat(instance, run.run_id):
        assert daemon.tick() == []
        monkeypatch.setattr(f"afb_dag.resources.liveness.{death}", value)
        assert daemon.tick() == [["a"]]
    assert instance.get_run_by_id(run.run_id).is_failure


def test_a_re_execution_is_not_judged_by_its_parent_s_heartbeat(instance, daemon, monkeypatch):
    parent = instance.create_run_for_job(daemon.job, status=dg.DagsterRunStatus.STARTED)
    with heartbeat(instance, parent.run_id):
        tags = instance.get_run_by_id(parent.run_id).tags
        statuses = (dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED)
        children = [instance.create_run_for_job(daemon.job, tags=tags, status=status) for status in statuses]
        monkeypatch.setattr("afb_dag.resources.liveness._started", lambda pid: 0.0)
        fail_dead_runs(instance, Names().built, "afb_build")
    assert [instance.get_run_by_id(run.run_id).is_failure for run in (parent, *children)] == [True, False, False]


def test_the_sensor_keeps_a_report_up_to_date_once_it_exists(library, daemon):
    Site(Plan(library)).write()
    assert daemon.tick() == []
    edit(library / "a/item.yaml", "0.2", "0.3")
    afb_dag.build(library)
    daemon.tick()
    assert [request.job_name for request in daemon.requests] == ["afb_report"]


def test_a_run_that_never_gets_anywhere_is_launched_a_bounded_number_of_times(library, daemon):
    edit(library / "a/item.yaml", "0.2", "0.3")
    assert [daemon.tick() for _ in range(MAX_ATTEMPTS + 2)] == [[["a"]]] * MAX_ATTEMPTS + [[], []]
    edit(library / "a/item.yaml", "0.3", "0.4")
    assert daemon.tick() == [["a"]]


def test_the_schedule_finds_an_edit_that_left_no_trace_in_size_or_times(library, instance):
    edit(library / "library.yaml", "workers:", "schedule: 30 4 * * 1\nworkers:")
    afb_dag.build(library)
    source, cache = library / "c/box.obj", OutputLayout.of(library, None).discovery_cache
    old = Plan(library).states["c"].files["c/box.obj"]
    edit(source, "0.03", "0.04")
    # No call can set a change time back, so the remembered stamp is moved forward.
    known = json.loads(cache.read_text())
    known["checksums"][str(source.resolve())] = [stamp(source), old]
    cache.write_text(json.dumps(known))
    daemon = Daemon(library, instance)
    assert daemon.tick() == []
    schedule = daemon.defs.resolve_schedule_def("afb_rehash")
    assert schedule.cron_schedule == "30 4 * * 1"
    context = dg.build_schedule_context(instance, repository_def=daemon.defs.get_repository_def())
    daemon.requests = schedule.evaluate_tick(context).run_requests
    outputs = afb_dag.Outputs(library / "build")
    Path(outputs.store.path("objects", outputs.result("a", "collider").step.record)).write_bytes(b"rot")
    computed = daemon.launch()
    assert {item for asset, item in computed if asset == "mass_record"} == {"c"}
    assert outputs.record("a", "collider")["body"].shapes
