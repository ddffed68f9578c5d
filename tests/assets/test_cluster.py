"""Many machines, played by processes on loopback: PostgreSQL, Redis, two Celery workers, and S3."""

import os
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
from afb_dag.engine.plan import Plan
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


def test_two_celery_workers_finish_a_library_although_one_is_killed(tmp_path, monkeypatch):
    pytest.importorskip("dagster_celery")
    library, home, log, redis_port = tmp_path / "library", tmp_path / "home", tmp_path / "servers.log", free_port()
    for index in range(4):
        add_box(library, f"box{index}", size=(0.1, 0.06, 0.03 + index / 100))
    write(library, {"library.yaml": f"store: {tmp_path / 'store'}\nworkers: {{items_per_run: 2, settle_s: 0}}"})
    write(home, {"dagster.yaml": (ROOT / "docs/examples/cluster.yaml").read_text()})
    with ExitStack() as stack:
        redis = [program("redis-server"), "--bind", "127.0.0.1", "--port", redis_port, "--save", ""]
        stack.enter_context(running(redis, log, redis_port, cwd=tmp_path))
        monkeypatch.setenv("AFB_POSTGRES_URL", stack.enter_context(postgres(log)))
        for name in ("AFB_REDIS_URL", "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
            monkeypatch.setenv(name, f"redis://127.0.0.1:{redis_port}")
        monkeypatch.setenv("DAGSTER_HOME", str(home))
        monkeypatch.setenv("AFB_LIBRARY", str(library))
        instance = stack.enter_context(dg.DagsterInstance.from_config(str(home)))
        instance.get_runs()  # Creates the tables before the others race to.
        celery = [sys.executable, "-m", "celery", "-A", "dagster_celery.app", "worker", "-Q", "afb", "--pool", "solo"]
        workers = [
            stack.enter_context(running([*celery, "-n", name], log, cwd=tmp_path)) for name in ("one@%h", "two@%h")
        ]
        stack.enter_context(
            running([sys.executable, "-m", "dagster._daemon", "run", "-w", ROOT / "workspace.yaml"], log)
        )
        victim = wait_for(lambda: next((worker for worker in workers if build_workers(worker.pid)), None))
        os.killpg(victim.pid, signal.SIGKILL)
        wait_for(lambda: (library / "build/catalog.parquet").exists() and not Plan(library).stale)
        wait_for(lambda: all(run.is_finished for run in instance.get_runs()))
        assert {run.status.name for run in instance.get_runs()} == {"FAILURE", "SUCCESS"}
        assert instance.get_materialized_partitions(dg.AssetKey("package")) == {f"box{index}" for index in range(4)}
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
