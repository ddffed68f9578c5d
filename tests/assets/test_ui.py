"""One library under a real `afb ui --no-watch`. The tests run in order, and the last ones kill and restart it."""

import os
import shutil
import signal
from contextlib import ExitStack, suppress

import psutil
import pytest

import afb_dag
from afb_dag.engine.disk import locked
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.plan import Plan
from tests.assets.conftest import SETTINGS
from tests.assets.graphql import Dagster
from tests.libraries import AFB, add_box, afb, edit, paint, write
from tests.servers import browser_page, free_port, listening, running, wait_for

ITEMS = ["a", "b", "c"]


def alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Ui(Dagster):
    def __init__(self, library, stack):
        self.library, self.stack, self.port = library, stack, free_port()
        super().__init__(self.port)

    def start(self, *flags):
        command = [*AFB, "ui", self.library, "--port", self.port, *flags]
        self.process = self.stack.enter_context(running(command, self.library.parent / "ui.log", self.port))

    def servers(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def agrees_with_status(self):
        plan = Plan(self.library)
        stale = {(asset, item) for item in plan.stale for asset in plan.reasons(item)}
        wait_for(lambda: self.unsynced(ITEMS) == stale, 40)
        return stale


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    library = write(tmp_path_factory.mktemp("ui") / "library", {"library.yaml": SETTINGS})
    for name in ITEMS:
        add_box(library, name, "mass: {kg: 0.2}", textured=name == "c")
    assert afb_dag.build(library).ok
    edit(library / "library.yaml", "tolerance_mm: 2", "tolerance_mm: 1")
    with ExitStack() as stack:
        ui = Ui(library, stack)
        ui.start("--no-watch")
        yield ui


def test_a_tighter_tolerance_shows_as_status_does_before_and_after_a_partial_backfill(ui):
    stale = ui.agrees_with_status()
    assert {("collider", "a"), ("package", "c")} <= stale
    assert ("mass_record", "a") not in stale
    assert "tolerance_mm changed from 2" in ui.partition("package", "a")["stale"]
    assert "3 of 3 items are stale" in ui.check("library_catalog")["description"]
    run = ui.launch_backfill(["package"], ["a", "b"])
    assert ui.outcome(run) == "SUCCESS"
    assert ui.runs()[0]["tags"]["afb/items"] == "a, b"
    assert {item for asset, item in ui.agrees_with_status() if asset == "package"} == {"c"}
    assert ("collider", "a") not in ui.unsynced(ITEMS)


def test_a_texture_and_an_undone_edit_are_observed_without_a_build(ui):
    afb_dag.build(ui.library, only=["a", "b"])
    runs = len(ui.runs())
    edit(ui.library / "library.yaml", "tolerance_mm: 1", "tolerance_mm: 2")
    paint(ui.library / "c", "blue")
    stale = ui.agrees_with_status()
    assert {("mtl_layer", "c"), ("package", "c"), ("collider", "a")} <= stale
    assert not {("source_geometry", "c"), ("collider", "c")} & stale
    assert len(ui.runs()) == runs


def test_the_gate_that_fails_is_red_until_the_item_is_mended(ui):
    edit(ui.library / "a/item.yaml", "kg: 0.2", "kg: 500")
    afb_dag.build(ui.library)
    assert ui.outcome(ui.launch("afb_build")) == "SUCCESS"  # It has nothing to do.
    assert (ui.red("mass_record"), ui.red("package"), ui.red("collider")) == ({"a"}, {"a"}, set())
    assert ui.check("mass_record")["status"] == "FAILED"
    assert (ui.check("mass_record")["passed"], ui.check("mass_record")["failed"]) == ({"b", "c"}, {"a"})
    assert (ui.check("mesh_validation")["status"], ui.check("mesh_validation")["passed"]) == ("SUCCEEDED", set(ITEMS))
    shown = ui.partition("mass_record", "a")
    assert "500 kg" in shown["cause"]
    assert "grams" in shown["remedy"]
    edit(ui.library / "a/item.yaml", "kg: 500", "kg: 0.2")
    checksum = afb_dag.build(ui.library)["a"].figures["package_checksum"]
    assert (ui.red("mass_record"), ui.red("package"), ui.check("mass_record")["status"]) == (set(), set(), "SUCCEEDED")
    assert [ui.partition(asset, "a")["banner"] for asset in ("mass_record", "package")] == [False, False]
    assert ui.partition("package", "a")["package_checksum"] == checksum
    assert ui.agrees_with_status() == set()


def test_a_withdrawn_package_says_so_in_the_browser(ui):
    source = shutil.move(ui.library / "b/box.obj", ui.library.parent)
    write(ui.library, {"b/box.obj": "junk"})
    afb_dag.build(ui.library)
    assert ui.partition("package", "b").items() >= {"status": "blocked", "path": "withdrawn"}.items()
    with browser_page() as page:
        page.set_default_timeout(40_000)
        page.goto(f"{ui.url}/assets/package?view=partitions&partition=b")
        page.get_by_text("withdrawn").first.wait_for()
        assert page.get_by_text("drafts/b").count() == 0
        page.goto(f"{ui.url}/assets/mesh_validation?view=partitions&partition=c")
        page.get_by_text("Show Markdown").first.click()
        page.locator("img[src^='data:image/png'][alt=picture]").wait_for()
    shutil.move(source, ui.library / "b/box.obj")
    afb_dag.build(ui.library)
    assert ui.partition("package", "b").items() >= {"status": "draft", "banner": False}.items()


def test_the_report_is_an_asset_and_a_wrong_schedule_is_an_error_with_its_cause(ui):
    run = ui.launch("afb_report")
    assert ui.outcome(run) == "SUCCESS"
    assert (ui.library / "build/report/items/a/index.html").exists()
    edit(ui.library / "library.yaml", "workers:", "schedule: every minute\nworkers:")
    wait_for(lambda: "cron line" in ui.check("library_catalog")["description"], 40)
    assert wait_for(lambda: [tick for tick in ui.sensor("afb_observe")["ticks"] if tick["status"] == "FAILURE"], 40)
    assert afb_dag.library_definitions(ui.library).resolve_schedule_def("afb_rehash").cron_schedule == "0 2 * * *"
    edit(ui.library / "library.yaml", "schedule: every minute\n", "")


def test_killing_everything_during_a_backfill_blocks_no_later_run_and_no_watch_holds(ui):
    assert ui.sensor("afb_library_changes", "startSensor")["status"] == "RUNNING"
    with locked(OutputLayout.of(ui.library, None).event_lock("a")):  # This keeps the run from finishing.
        dead = ui.launch_backfill(["collider"], ["a"])
        wait_for(lambda: ui.status(dead) == "STARTED")
        for process in [*ui.servers(), ui.process]:
            with suppress(psutil.Error):
                process.kill()
    wait_for(lambda: not listening(ui.port))
    ui.start("--no-watch")
    assert (ui.status(dead), ui.sensor("afb_library_changes")["status"]) == ("FAILURE", "STOPPED")


def test_killing_afb_ui_alone_while_a_run_starts_ends_its_servers_and_watching_resumes(ui):
    dead = ui.launch("afb_build")
    wait_for(lambda: ui.status(dead) != "QUEUED")
    servers = ui.servers()
    os.kill(ui.process.pid, signal.SIGKILL)
    wait_for(lambda: not any(map(alive, servers)), 20)
    edit(ui.library / "a/item.yaml", "kg: 0.2", "kg: 0.25")
    ui.start()
    assert ui.status(dead) in ("FAILURE", "SUCCESS")
    assert "in use" in afb("ui", ui.library, "--port", ui.port).stderr
    wait_for(lambda: afb_dag.load_catalog(ui.library / "build").mass_kg[0] == 0.25, 60)
    servers = ui.servers()
    pids = {server.pid for server in servers}
    listeners = [one for one in psutil.net_connections() if one.pid in pids and one.status == "LISTEN"]
    assert {one.laddr.ip for one in listeners} == {"127.0.0.1"}
    ui.process.send_signal(signal.SIGTERM)
    assert ui.process.wait(30) == 0
    wait_for(lambda: not any(map(alive, servers)), 20)
