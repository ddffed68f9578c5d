import signal
from contextlib import suppress

import psutil

import afb_dag
from tests.libraries import AFB, afb, edit
from tests.servers import browser_page, free_port, listening, running, wait_for


def alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_the_ui_shows_lineage_and_partitions_rebuilds_an_edit_and_stops_cleanly(library, tmp_path):
    port, layer = free_port(), library / "build/drafts/a/mjcf/a.xml"
    before = layer.read_bytes()
    edit(library / "a/item.yaml", "kg: 0.2", "kg: 0.25")
    with running([*AFB, "ui", library, "--port", port], tmp_path / "ui.log", port) as ui:
        assert "in use" in afb("ui", library, "--port", port).stderr
        with browser_page() as page:
            page.goto(f"http://127.0.0.1:{port}/assets/collider?view=lineage&lineageScope=upstream")
            page.get_by_text("repaired_mesh").first.wait_for()
            page.goto(f"http://127.0.0.1:{port}/assets/mesh_validation?view=partitions&partition=c")
            page.get_by_text("source_is_solid").first.wait_for()
            page.get_by_text("Show Markdown").first.click()
            page.locator("img[src^='data:image/png'][alt=picture]").wait_for()
        wait_for(lambda: afb_dag.load_catalog(library / "build").mass_kg[0] == 0.25)
        assert layer.read_bytes() != before
        children = psutil.Process(ui.pid).children(recursive=True)
        pids = {child.pid for child in children}
        listeners = [one for one in psutil.net_connections() if one.pid in pids and one.status == "LISTEN"]
        assert {one.laddr.ip for one in listeners} == {"127.0.0.1"}
        ui.send_signal(signal.SIGTERM)
        assert ui.wait(120) == 0
    wait_for(lambda: not any(map(alive, children)), 60)
    assert not listening(port)
