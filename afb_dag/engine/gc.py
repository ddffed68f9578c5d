"""Frees the cache of everything that no current item rests on."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afb_dag.engine.outputs import Outputs
from afb_dag.engine.state import load_assets
from afb_dag.engine.steps import Step
from afb_dag.engine.store import DamagedCacheError


@dataclass(frozen=True)
class FreedSpace:
    files: int
    freed_bytes: int
    kept_bytes: int


def collect_garbage(outs: list[Path], dry_run: bool) -> FreedSpace:
    """Sweeps the store of `outs[0]`, keeping what any of `outs` uses.

    Packages are whole copies and approvals live in the library, so neither can be harmed. A build that runs meanwhile
    finds some objects missing, and computes them again.
    """
    store = Outputs(outs[0]).store
    objects = store.sizes("objects")
    entries = store.sizes("entries")
    live = {checksum for out in outs for checksum in _live_objects(Outputs(out))}
    # An entry names one object, or lists the file names under which other entries are found.
    named = {path: store.recall(os.path.basename(path)) for path in entries}
    dead = [path for path in objects if os.path.basename(path) not in live]
    dead += [path for path, value in named.items() if not isinstance(value, list) and value not in live]
    if not dry_run:
        for path in reversed(dead):
            with suppress(FileNotFoundError):
                store.remove(path)
    sizes = objects | entries
    freed = sum(sizes[path] for path in dead)
    return FreedSpace(len(dead), freed, sum(sizes.values()) - freed)


def _live_objects(outputs: Outputs) -> set[str]:
    live = set()
    for name in outputs.names():
        for asset in load_assets(outputs.layout, name).values():
            with suppress(DamagedCacheError):
                step = Step.load(outputs.store, asset.version)
                live |= {asset.version, *step.objects, *step.memos}
    return live
