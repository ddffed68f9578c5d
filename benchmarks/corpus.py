"""Builds a corpus cold, then with no change and after one edit, and lists each item's outcome.

    python benchmarks/corpus.py CORPUS WORK_FOLDER [--group objects] [--one-core]

CORPUS holds an index.csv with the columns group, name, path, unit and up_axis. Items get only their unit and up axis.
"""

import argparse
import csv
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path


def make_library(corpus: Path, library: Path, groups: list[str]) -> list[str]:
    """A file with no physical scale is read as decimetres, which makes it a plausible size."""
    shutil.rmtree(library, ignore_errors=True)
    with (corpus / "index.csv").open(encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["group"] in groups]
    for row in rows:
        group, folder, source = row["path"].split("/", 2)
        target = shutil.copytree(corpus / group / folder, library / row["name"], copy_function=shutil.copyfile)
        target.chmod(0o755)
        frame = f"unit: {row['unit'].replace('none', 'dm')}\nup_axis: {row['up_axis'].replace('none', 'Z')}\n"
        (target / "item.yaml").write_text(f"source: {source}\n{frame}")
    return [row["name"] for row in rows]


def timed_build(label: str, library: Path) -> list[dict]:
    start = time.perf_counter()
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = subprocess.run([sys.executable, "-m", "afb_dag", "build", library, "--json"], capture_output=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    print(f"{label}: {time.perf_counter() - start:.2f} s, {cpu:.2f} CPU-s", flush=True)
    return json.loads(result.stdout)["items"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--group", nargs="+", default=["objects"])
    parser.add_argument("--one-core", action="store_true", help="hold every process to one core")
    arguments = parser.parse_args()
    if arguments.one_core:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    library = arguments.folder / "library"
    names = make_library(arguments.corpus, library, arguments.group)
    for item in timed_build(f"cold build of {len(names)} items", library):
        codes = {finding["code"]: None for finding in item["findings"] if finding["severity"] != "info"}
        figures = item["figures"]
        print(
            f"  {item['name']:<28} {item['status']:<8} {figures.get('size_m', ''):<28}",
            figures.get("hulls", ""),
            *codes,
        )
    timed_build("no change", library)
    manifest = library / names[-1] / "item.yaml"
    original = manifest.read_text()
    manifest.write_text(f"{original}mass: {{kg: 0.5}}\n")
    timed_build(f"the mass of {names[-1]} edited", library)
    manifest.write_text(original)
    timed_build("the edit undone", library)


if __name__ == "__main__":
    main()
