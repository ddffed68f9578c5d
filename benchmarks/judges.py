"""Run every package of a build through other people's validators and engines, and count what they report.

    python benchmarks/judges.py OUT [--judge NAME...] [--only ITEM...] [--environments DIR]

Each judge is installed into an environment of its own on first use, because their pins conflict and one brings an
NVIDIA-licensed package. Exits 1 if a judge reports an error that `EXPLAINED` does not cover.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import venv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

LIST = "assets.txt"
EXPLAINED = {"simcheck geometry.scale": "the source declares this size, and a unit is never guessed."}
"""Errors that are not faults of a package, by judge and rule. docs/packages.md gives the evidence."""


@dataclass(frozen=True)
class Package:
    folder: Path

    @property
    def usd(self) -> Path:
        return self.folder / f"{self.folder.name}.usda"

    @property
    def mjcf(self) -> Path:
        return self.folder / "mjcf" / f"{self.folder.name}.xml"


@dataclass(frozen=True)
class Remark:
    item: str
    rule: str
    is_error: bool
    message: str


Verdict = Iterator[Remark]


def report_of(*command: str | Path, listed: Sequence[Path] = ()) -> Any:
    """Run a command whose last argument, added here, is the JSON file that it writes. Its exit code says too little.

    `LIST` is a file of the `listed` paths, so that a judge starts once for them all.
    """
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        Path(folder, LIST).write_text("".join(f"{path}\n" for path in listed))
        done = subprocess.run([*command, report], cwd=folder, capture_output=True, text=True, check=False)
        if not report.exists():
            sys.exit(f"{' '.join(map(str, command))} wrote no report:\n{done.stderr[-2000:]}")
        return json.loads(report.read_text())


def nvidia(programs: Path, packages: Sequence[Package]) -> Verdict:
    for package in packages:
        for rule in report_of(programs / "nvidia_usd_validate", package.usd, "--json-output")["rules"]:
            for issue in rule["issues"]:
                is_error = issue["severity"] in ("ERROR", "FAILURE")
                yield Remark(package.folder.name, rule["rule"]["name"], is_error, issue["message"])


def simready(version: str, programs: Path, packages: Sequence[Package]) -> Verdict:
    """The grasp and multibody features are optional, but count where the package has grasps or joints."""
    options = ["--profile", "Robotics-Prop", "--version", version, "--asset_list", LIST, "--output"]
    reports = report_of(programs / "simready-validate", *options, listed=[package.usd for package in packages])
    for package in packages:
        layers = "".join(path.read_text() for path in package.folder.glob("layers/*.usda"))
        jointed = re.search(r"physics:body0 = </\w+/Bodies/", layers) is not None
        claimed = {"FET005_Grasp": "grasp_identifier" in layers, "FET004_Multibody": jointed}
        for feature, result in reports[str(package.usd)]["features_summary"].items():
            if result["blocking_failure"] or claimed.get(re.sub(r"\.[-0-9]+$", "", feature)):
                for rule, messages in json.loads(result.get("requirement_messages", "{}")).items():
                    yield Remark(package.folder.name, rule.removeprefix("com.nvidia."), True, messages[0])


def simcheck(programs: Path, packages: Sequence[Package]) -> Verdict:
    options = ["--files-from", LIST, "--engines", "mujoco", "--no-config", "--jobs", "1", "--json"]
    reports = report_of(programs / "simcheck", "check", *options, listed=[package.mjcf for package in packages])
    by_item = {Path(report["asset"]).stem: report for report in (reports if isinstance(reports, list) else [reports])}
    for item in (package.folder.name for package in packages):
        for result in by_item[item]["results"]:
            for finding in result["findings"]:
                if finding["severity"] != "info":
                    yield Remark(item, result["id"], finding["severity"] == "error", finding["message"])


def engine(command: Sequence[str], programs: Path, packages: Sequence[Package]) -> Verdict:
    """`command` is a script beside this one, and its first arguments."""
    script = Path(__file__).with_name(command[0]).resolve()
    folders = [package.folder for package in packages]
    for item, rule, message in report_of(programs / "python", script, *command[1:], *folders):
        yield Remark(item, rule, True, message)


@dataclass(frozen=True)
class Judge:
    environment: str
    requirements: tuple[str, ...]
    run: Callable[[Path, Sequence[Package]], Verdict]
    applies: Callable[[Package], bool] = lambda package: package.mjcf.exists()
    alone: tuple[str, ...] = ()
    """Requirements whose own dependencies are not installed."""
    most: int | None = None
    """A slow judge sees only this many packages, jointed ones first, unless they are named."""


def has_provenance(package: Package) -> bool:
    """Robotics-Prop 5.0.0 needs facts from `about:`, and an approved mass."""
    return all(f" {key} = " in package.usd.read_text() for key in ("author", "asset_license", "qcode", "mass"))


SIMREADY = ("simready-validate==2026.10.0", "simready-foundation-tier-core==2026.10.0", "usd-core")
ENGINES = "judges_engines.py"
DRAKE_NEEDS = ("numpy", "matplotlib", "pydot", "PyYAML")
JUDGES = {
    "nvidia": Judge("nvidia", ("usd-validation-nvidia==1.23.0", "usd-core", "numpy"), nvidia, lambda package: True),
    "simready3": Judge("simready", SIMREADY, partial(simready, "3.0.0")),
    "simready5": Judge("simready", SIMREADY, partial(simready, "5.0.0"), has_provenance),
    "simcheck": Judge("simcheck", ("simcheck==0.2.0", "mujoco"), simcheck),
    "mujoco3": Judge("mujoco3", ("mujoco==3.3.0",), partial(engine, [ENGINES, "mujoco3"])),
    "mjx": Judge("mjx", ("mujoco-mjx==4.2.0",), partial(engine, [ENGINES, "mjx"])),
    # Drake itself is installed without its dependencies, since one of them is proprietary.
    "drake": Judge("drake", DRAKE_NEEDS, partial(engine, [ENGINES, "drake"]), alone=("drake==1.51.*",)),
    "newton": Judge("newton", ("newton[importers,sim]==1.8.0",), partial(engine, ["judges_newton.py"]), most=8),
}


def install(judge: Judge, environments: Path) -> Path:
    """The folder of the judge's programs."""
    folder = environments / judge.environment
    stamp = folder / "requirements.txt"
    wanted = "\n".join([*judge.requirements, *judge.alone])
    if not stamp.exists() or stamp.read_text() != wanted:
        venv.create(folder, clear=True, with_pip=True, symlinks=True)
        pip = [folder / "bin/python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *judge.requirements], check=True)
        if judge.alone:
            subprocess.run([*pip, "--no-deps", *judge.alone], check=True)
        stamp.write_text(wanted)
    return folder / "bin"


def summarise(name: str, packages: Sequence[Package], environments: Path, named: bool) -> int:
    """Print one judge's remarks by rule, and return the number of rules with unexplained errors."""
    judge = JUDGES[name]
    judged = [package for package in packages if judge.applies(package)]
    if judge.most and not named:
        judged = sorted(judged, key=lambda package: "<joint " not in package.mjcf.read_text())[: judge.most]
    remarks: dict[tuple[bool, str], dict[str, str]] = defaultdict(dict)
    for remark in judge.run(install(judge, environments), judged) if judged else ():
        remarks[remark.is_error, remark.rule].setdefault(remark.item, remark.message)
    failed = {item for (is_error, _), items in remarks.items() if is_error for item in items}
    print(f"{name}: {len(judged) - len(failed)} of {len(judged)} packages without an error")
    for (is_error, rule), items in sorted(remarks.items(), reverse=True):
        print(f"  {'error' if is_error else 'warning'} {rule} ({len(items)}): {', '.join(items)}")
        print(f"    {next(iter(items.values()))[:240]}")
        if reason := EXPLAINED.get(f"{name} {rule}"):
            print(f"    Explained: {reason}")
    sys.stdout.flush()
    return sum(is_error and f"{name} {rule}" not in EXPLAINED for is_error, rule in remarks)


def main() -> int:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the output folder of `afb build`")
    parser.add_argument(
        "--judge",
        nargs="+",
        choices=JUDGES,
        default=list(JUDGES),
        help="by default all; newton takes 2 GB",
    )
    parser.add_argument("--only", nargs="+", metavar="ITEM")
    parser.add_argument("--environments", type=Path, default=cache / "afb-dag" / "judges", metavar="DIR")
    arguments = parser.parse_args()
    folders = sorted(path for area in ("released", "drafts") for path in arguments.out.resolve().glob(f"{area}/*/"))
    packages = [Package(folder) for folder in folders if not arguments.only or folder.name in arguments.only]
    if not packages:
        parser.error(f"{arguments.out} holds no package; run `afb build` first")
    environments = arguments.environments.resolve()
    return int(sum(summarise(name, packages, environments, bool(arguments.only)) for name in arguments.judge) > 0)


if __name__ == "__main__":
    sys.exit(main())
