from pathlib import Path

from afb_dag.cli import progress
from afb_dag.cli.summary import print_summary
from afb_dag.engine.reports import BuildReport, ItemReport
from afb_dag.model.findings import Finding


def test_a_log_that_has_been_quiet_names_the_stage_and_the_body(monkeypatch, capsys):
    with progress.show_progress() as listener:
        listener("arm", "queued", "")
        listener("arm", "started", "collider")
        monkeypatch.setattr(progress, "QUIET_S", 0.0)
        listener("arm", "working", "link3")
    assert capsys.readouterr().err == "[0/1] arm: collider (link3)\n"


def test_every_error_of_every_item_is_printed(capsys):
    def failed(name):
        errors = tuple(Finding("joint_jammed", "error", f"Joint {joint} of {name} jams.") for joint in range(6))
        return ItemReport(name, "failed", None, None, (), errors, {})

    print_summary(BuildReport(Path("out"), tuple(failed(f"item{index}") for index in range(70))), Path("."), None)
    assert capsys.readouterr().out.count(" jams.") == 6 * 70
