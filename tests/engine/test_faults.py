"""After each fault, the other item is unharmed and the next build equals a clean one."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

import afb_dag
from afb_dag.approval.seal import check_seal
from afb_dag.engine.gc import collect_garbage
from afb_dag.engine.plan import MAX_ATTEMPTS, Plan
from afb_dag.model.errors import UsageError
from tests.libraries import AFB, add_box, afb, box_obj, edit, published, write
from tests.servers import build_workers, wait_for


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    root = tmp_path_factory.mktemp("reference")
    add_box(root, "victim", "mass: {kg: 0.2}", textured=True)
    add_box(root, "bystander", size=(0.05, 0.05, 0.03))
    assert afb_dag.build(root).ok
    return root


@pytest.fixture
def fresh(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "library", ignore=shutil.ignore_patterns("build"))


@pytest.fixture
def built(reference, tmp_path):
    """With a filled store, and nothing published or reported yet."""
    return shutil.copytree(reference, tmp_path / "library", ignore=shutil.ignore_patterns("drafts", "items", "dagster"))


def assert_heals(library, reference):
    report = afb_dag.build(library, jobs=1)
    assert published(library / "build") == published(reference / "build")
    assert Plan(library).stale == set()
    return report


def signal_worker(number):
    """A listener that signals the only worker whenever it begins a step of the victim."""

    def listener(name, event, asset):
        for worker in build_workers() if (name, event) == ("victim", "started") else ():
            with suppress(psutil.NoSuchProcess):
                worker.send_signal(number)

    return listener


@pytest.mark.parametrize(
    ("number", "limits", "code"),
    [
        (signal.SIGSEGV, "{}", "worker_died"),
        (signal.SIGSTOP, "{step_timeout_s: 3}", "step_timed_out"),
        (signal.SIGSTOP, "{memory_gb: 0.001}", "out_of_memory"),
    ],
)
def test_a_crash_a_hang_or_greed_fails_one_item(built, reference, number, limits, code, fresh_workers):
    afb_dag.build(built, only="bystander")
    edit(built / "victim/item.yaml", "0.2", "0.4")
    write(built, {"library.yaml": f"workers: {limits}"})
    report = afb_dag.build(built, jobs=1, listener=signal_worker(number))
    assert (report["victim"].status, report["victim"].findings[0].code, report["victim"].usd) == ("failed", code, None)
    assert report["bystander"].status == "draft"
    edit(built / "victim/item.yaml", "0.4", "0.2")
    (built / "library.yaml").unlink()
    assert_heals(built, reference)


def test_a_failure_that_may_pass_is_retried_a_bounded_number_of_times_and_a_lasting_one_never(built, fresh_workers):
    write(built, {"junk/item.yaml": "unit: m\nup_axis: Z", "junk/junk.stl": b"\x00\xff" * 99})
    edit(built / "victim/item.yaml", "0.2", "0.4")
    for _ in range(MAX_ATTEMPTS):
        assert "victim" in Plan(built).due(unattended=True)
        report = afb_dag.build(built, jobs=1, listener=signal_worker(signal.SIGKILL))
    assert [item.status for item in report.items] == ["draft", "blocked", "failed"]
    assert Plan(built).due(unattended=True) == set()
    assert afb_dag.build(built)["victim"].status == "draft"


def test_kill_9_at_random_moments_never_shows_half_a_package(fresh, reference):
    rng = random.Random(7)
    for _ in range(4):
        build = subprocess.Popen([*AFB, "build", fresh], start_new_session=True, stderr=subprocess.DEVNULL)
        # Moments are counted in stored objects, so that they fall inside the work on any machine.
        objects = fresh / "build/.afb/store"
        goal = len(list(objects.rglob("*"))) + rng.randint(20, 130)
        while build.poll() is None and len(list(objects.rglob("*"))) < goal:
            time.sleep(0.02)
        if build.poll() is None:
            os.killpg(build.pid, signal.SIGKILL)
        build.wait()
        assert [finding for package in fresh.glob("build/drafts/*") for finding in check_seal(package)] == []
    report = assert_heals(fresh, reference)
    assert "source_geometry" not in report["victim"].computed


def test_a_full_disk_is_a_message(fresh, reference):
    result = afb("build", fresh, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)))
    assert result.returncode == 1
    assert "The disk is full" in result.stdout
    assert "Traceback" not in result.stderr
    assert_heals(fresh, reference)


@pytest.mark.parametrize("seed", range(2))
def test_damaged_cache_entries_and_state_are_made_again(built, reference, seed):
    rng = random.Random(seed)
    files = sorted(path for path in (built / "build/.afb").rglob("*") if path.is_file())
    for path in [*rng.sample(files, len(files) // 4), *built.glob("build/.afb/*.json")]:
        data = path.read_bytes()
        path.write_bytes(rng.choice([data[: len(data) // 2], data[:-2] + b"\x01\x02", b""]))
    assert any(item.computed for item in assert_heals(built, reference).items)


def test_two_builds_at_once(fresh, reference):
    builds = [subprocess.Popen([*AFB, "build", fresh], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for _ in "ab"]
    assert [(b"Warning" in build.communicate()[1], build.returncode) for build in builds] == [(False, 0)] * 2
    assert all(item.computed == () for item in assert_heals(fresh, reference).items)


def test_a_source_edited_during_a_build_poisons_nothing(built, reference, fresh_workers):
    source = built / "victim/box.obj"
    final, edits = source.read_text(), []
    source.write_text(box_obj((0.3, 0.3, 0.3), textured=True))

    def listener(name, event, asset):
        if (name, event, asset) == ("victim", "started", "source_geometry") and not edits:
            edits.append(source.write_text(final))

    afb_dag.build(built, listener=listener)
    assert published(built / "build") == published(reference / "build")
    source.write_text(box_obj((0.3, 0.3, 0.3), textured=True))
    assert afb_dag.build(built)["victim"].figures["size_x_m"] == pytest.approx(0.3)


def test_a_tampered_package_is_published_again_without_computing(built, reference):
    assert all(item.computed == () for item in afb_dag.build(built).items)
    (built / "build/drafts/victim/layers/phy.usda").write_text("#usda 1.0")
    shutil.rmtree(built / "build/drafts/bystander")
    assert all(item.computed == () for item in assert_heals(built, reference).items)


def test_a_missing_or_unmounted_library_withdraws_nothing(built, reference, tmp_path):
    out = shutil.move(built / "build", tmp_path / "out")
    afb_dag.build(built, out)
    shutil.rmtree(built)
    for _ in ("missing", "empty"):
        with pytest.raises(UsageError, match="The library"):
            afb_dag.build(built, out)
        built.mkdir(exist_ok=True)
    assert published(out) == published(reference / "build")


def test_without_its_state_a_build_still_knows_its_packages_from_items_and_from_copies(reference, tmp_path):
    library = shutil.copytree(reference, tmp_path / "library", ignore=shutil.ignore_patterns(".afb"))
    shutil.copytree(library / "build/drafts/victim", library / "build/drafts/my_copy")
    shutil.rmtree(library / "victim")
    plan = Plan(library)
    assert (list(plan.items), plan.removed) == (["bystander"], ["victim"])


def test_ctrl_c_stops_a_build_without_a_traceback_or_a_failed_item(fresh):
    for index in range(60):
        add_box(fresh, f"more{index}", size=(0.1, 0.1, 0.05 + index / 1000))
    # A process that was started in the background inherits an ignored SIGINT.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    build = subprocess.Popen([*AFB, "build", fresh], stderr=subprocess.PIPE, text=True, **options)
    wait_for(lambda: len(list(fresh.glob("build/drafts/*"))) > 2)
    os.killpg(build.pid, signal.SIGINT)
    assert "Traceback" not in build.communicate()[1]
    plan = Plan(fresh)
    assert build.returncode == 130
    assert plan.stale
    assert {state.status for state in plan.states.values()} == {"draft"}


def test_gc_frees_only_what_no_item_rests_on(built):
    edit(built / "victim/item.yaml", "0.2", "0.4")
    afb_dag.build(built)
    out = built / "build"
    stored, packages = set(out.rglob("*")), published(out)
    planned = collect_garbage([out], dry_run=True)
    assert planned.files > 0
    assert set(out.rglob("*")) == stored
    assert collect_garbage([out], dry_run=False) == planned
    assert published(out) == packages
    assert all(item.computed == () for item in afb_dag.build(built, rehash=True).items)


def test_an_internal_error_is_tried_again_by_the_next_build(built, executions, monkeypatch):
    edit(built / "victim/item.yaml", "0.2", "0.4")
    monkeypatch.setenv("FAILING_STAGE", "mass_record")
    victim = afb_dag.build(built, only="victim")["victim"]
    assert (victim.status, victim.errors[0].code) == ("failed", "internal_error")
    assert set(victim.computed) == {label for label in executions() if ":" not in label}
    assert "victim" in Plan(built).due(unattended=True)
