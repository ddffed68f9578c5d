"""Many machines, played by processes on loopback: PostgreSQL, Redis, two Celery workers, and S3."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dagster as dg
import pytest

import afb_dag
from afb_dag.engine.disk import locked
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.plan import Plan
from tests.assets.graphql import Dagster
from tests.libraries import add_box, published, write
from tests.servers import build_workers, free_port, program, running, wait_for

ROOT = Path(__file__).parents[2]


@contextmanager
def postgres(log):
    binaries, port = Path(program("initdb", "/usr/lib/postgresql/*/bin/initdb")).parent, free_port()
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "nobody")
        create = [binaries / "initdb", "-D", folder, "-U", "afb", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, cwd=folder, **owner)
        serve = [binaries / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with running(serve, log, port, cwd=folder, **owner):
            yield f"postgresql+psycopg2://afb@127.0.0.1:{port}/postgres"


class Cluster(Dagster):
    """The set-up of the manual, whose workers a test starts."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.log, port = folder, stack, folder / "servers.log", free_port()
        self.library = folder / "library"
        super().__init__(port)
        workspace = ["-w", ROOT / "workspace.yaml"]
        self.run([sys.executable, "-m", "dagster._daemon", "run", *workspace])
        self.run([sys.executable, "-m", "dagster_webserver", *workspace, "-h", "127.0.0.1", "-p", port], port)

    def run(self, command, port=None):
        return self.stack.enter_context(running(command, self.log, port, cwd=self.folder))

    def worker(self, name):
        command = re.search(r"`(celery -A [^`]+)`", (ROOT / "docs/operation.md").read_text())[1]
        return self.run([sys.executable, "-m", *command.split(), "-n", f"{name}@%h"])


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    pytest.importorskip("dagster_celery")
    library, home, log, redis_port = tmp_path / "library", tmp_path / "home", tmp_path / "servers.log", free_port()
    for index in range(4):
        add_box(library, f"box{index}", size=(0.1, 0.06, 0.03 + index / 100))
    write(library, {"library.yaml": f"store: {tmp_path / 'store'}\nworkers: {{items_per_run: 2, settle_s: 0}}"})
    settings = (ROOT / "docs/examples/cluster.yaml").read_text()
    write(home, {"dagster.yaml": settings.replace("seconds: 90", "seconds: 15").replace("seconds: 10", "seconds: 1")})
    with ExitStack() as stack:
        redis = [program("redis-server"), "--bind", "127.0.0.1", "--port", redis_port, "--save", ""]
        stack.enter_context(running(redis, log, redis_port, cwd=tmp_path))
        monkeypatch.setenv("AFB_POSTGRES_URL", stack.enter_context(postgres(log)))
        for name in ("AFB_REDIS_URL", "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
            monkeypatch.setenv(name, f"redis://127.0.0.1:{redis_port}")
        for name, value in {"DAGSTER_HOME": home, "AFB_LIBRARY": library, "AFB_WATCH": 0}.items():
            monkeypatch.setenv(name, str(value))
        with dg.DagsterInstance.from_config(str(home)) as instance:
            instance.get_runs()  # Creates the tables before the others race to.
        yield Cluster(tmp_path, stack)


def test_celery_finishes_a_library_after_a_terminated_run_and_a_killed_worker(cluster, tmp_path):
    library = cluster.library
    first = cluster.worker("one")
    with locked(OutputLayout.of(library, None).item_lock("box0")):  # This keeps each run from finishing.
        terminated = cluster.launch("afb_build")
        wait_for(lambda: build_workers(first.pid))
        assert cluster.terminate(terminated) == "TerminateRunSuccess"
        assert cluster.outcome(terminated) == "CANCELED"
        wait_for(lambda: not build_workers(first.pid), 20)
        killed = cluster.launch_backfill(["collider"], ["box0"])
        wait_for(lambda: build_workers(first.pid))
        os.killpg(first.pid, signal.SIGKILL)
    never_started = cluster.launch("afb_build")
    assert (cluster.outcome(killed), cluster.outcome(never_started)) == ("FAILURE", "FAILURE")
    for name in ("two", "three"):
        cluster.worker(name)
    cluster.sensor("afb_library_changes", "startSensor")
    wait_for(lambda: (library / "build/catalog.parquet").exists() and not Plan(library).stale)
    wait_for(lambda: {run["status"] for run in cluster.runs()[:-3]} == {"SUCCESS"})
    assert list(afb_dag.load_catalog(library / "build").status) == ["draft"] * 4
    assert_second_checkout_computes_nothing(library, tmp_path / "checkout")


def test_a_store_on_s3(tmp_path, monkeypatch):
    s3fs, port = pytest.importorskip("s3fs"), free_port()
    endpoint = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in (endpoint | dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "example")).items():
        monkeypatch.setenv(name, value)
    library = write(tmp_path / "library", {"library.yaml": "store: s3://afb-cache/team"})
    add_box(library, "box")
    with running([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port], tmp_path / "s3.log", port):
        s3fs.S3FileSystem(skip_instance_cache=True).mkdir("afb-cache")
        assert "collider" in afb_dag.build(library)["box"].computed
        assert not (library / "build/.afb/store").exists()
        assert_second_checkout_computes_nothing(library, tmp_path / "checkout")


def assert_second_checkout_computes_nothing(library, checkout):
    shutil.copytree(library, checkout, ignore=shutil.ignore_patterns("build"))
    assert {(item.status, item.computed) for item in afb_dag.build(checkout).items} == {("draft", ())}
    assert published(checkout / "build") == published(library / "build")
