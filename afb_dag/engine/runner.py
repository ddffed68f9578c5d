"""Evaluates the graph for one item: each stage is a cache hit, or it runs."""

import importlib
import os
import posixpath
import traceback
from collections.abc import Callable, Iterable
from typing import Any

from afb_dag.engine.arguments import stage_arguments
from afb_dag.engine.code import Code
from afb_dag.engine.disk import Checksums
from afb_dag.engine.graph import FILE_SCOPES, LINKED_ASSET, MATED_INPUTS, Stage, with_upstream
from afb_dag.engine.jobs import ItemJob
from afb_dag.engine.staleness import stage_settings, upstream_versions
from afb_dag.engine.state import AssetState
from afb_dag.engine.steps import Step, StepCache, StoredResult, StoreMemo
from afb_dag.engine.store import DamagedCacheError, Store
from afb_dag.library.items import Item
from afb_dag.library.mates import partners
from afb_dag.model.digests import digest
from afb_dag.model.errors import AfbError, InputError, TransientError
from afb_dag.model.files import Files


class SourceEditedError(TransientError):
    """A file changed while a stage was reading it, so the result belongs to no one version of it."""

    def __init__(self, path: str) -> None:
        message = f"{os.path.basename(path)} kept changing during the build."
        super().__init__("source_changing", message, "Build again once it is completely written.")


class ItemRun:
    """After `evaluate`, each asset that could start is in `results` or in `errors`.

    `on_start` is called with each stage that is about to run.
    """

    def __init__(
        self, job: ItemJob, item: Item, store: Store, code: Code, verify: bool, on_start: Callable[[str], None]
    ) -> None:
        self._job = job
        self._item = item
        self._store = store
        self._code = code
        self._verify = verify
        self._cache = StepCache(store, verify)
        self._checksums = Checksums()
        self._on_start = on_start
        self.results: dict[str, StoredResult] = {}
        self.assets: dict[str, AssetState] = {}
        self.errors: dict[str, AfbError] = {}
        self.files: dict[str, str] = {}
        self._mate_runs: dict[str, ItemRun] = {}

    def evaluate(self, assets: Iterable[str]) -> None:
        for name in with_upstream(self._code.stages, assets):
            stage = self._code.stages[name]
            is_due = name not in self.results and name not in self.errors
            if is_due and all(upstream in self.results for upstream in stage.upstream):
                try:
                    self._evaluate_stage(stage)
                except (DamagedCacheError, SourceEditedError):
                    raise
                except AfbError as error:
                    self.errors[name] = error
        self._require_unedited()

    def _evaluate_stage(self, stage: Stage) -> None:
        settings = stage_settings(stage, self._item)
        upstream = upstream_versions(stage, self.assets)
        scopes = {scope: self._open(scope) for scope in FILE_SCOPES if scope in stage.parameters}
        code = self._code.of_stage(stage.name)
        files = dict[str, str]()
        try:
            others = {name: self._mated_results(name, files) for name in stage.parameters if name in MATED_INPUTS}
            if "linked" in stage.parameters:
                others["linked"] = self._linked_results(files)
            # The entry's checksum keeps apart the file lists of sources that share their settings.
            entry = None if stage.upstream else scopes["source_files"].look("")[1]
            key = digest(
                stage.name,
                code,
                self._own_settings(stage),
                upstream,
                entry,
                {key: {name: one.step.record for name, one in results.items()} for key, results in others.items()},
            )
            step = self._cache.find(key, scopes)
            if step is None:
                records = {key: {name: one.record for name, one in results.items()} for key, results in others.items()}
                step = self._run(stage, {**scopes, **records})
                self._require_unedited()
                self._cache.save(key, scopes, step)
        finally:
            for scope, opened in scopes.items():
                files |= {self._in_library(scope, name): checksum for name, checksum in opened.observed.items()}
            self.files |= files
        self.results[stage.name] = StoredResult(self._store, step)
        self.assets[stage.name] = AssetState(step.version, step.record, code, settings, upstream, files)

    def _run(self, stage: Stage, provided: dict[str, Any]) -> Step:
        self._on_start(stage.name)
        memo = StoreMemo(self._store, self._code)
        provided |= {"memo": memo, "results": {name: self.results[name] for name in stage.results}}
        try:
            function = getattr(importlib.import_module(stage.module), stage.name)
            arguments = stage_arguments(function, self.results, provided, self._own_settings(stage))
            return Step.of(self._store, function(**arguments), memo.used)
        except (AfbError, OSError, MemoryError):
            raise
        except Exception as error:  # A fault of ours must not stop other items. It may also be the machine's, and pass.
            traceback.print_exc()
            raise TransientError(
                "internal_error",
                f"The step {stage.name} met a case that it cannot handle ({type(error).__name__}: {error}).",
                f"Build again. If it lasts, please report it with the log {self._job.layout.log}.",
            ) from error

    def _linked_results(self, files: dict[str, str]) -> dict[str, StoredResult]:
        """The saved models of the items that this one uses as grippers. Their files count as this asset's."""
        results = {}
        for item in self._item.linked:
            run = ItemRun(self._job, item, self._store, self._code, self._verify, self._on_start)
            run.evaluate([LINKED_ASSET])
            files |= run.files
            if run.errors:
                error = next(iter(run.errors.values()))
                kind = TransientError if isinstance(error, TransientError) else InputError
                raise kind("gripper_unusable", f"The gripper {item.name} does not build: {error}")
            results[item.name] = run.results[LINKED_ASSET]
        return results

    def _mated_results(self, parameter: str, files: dict[str, str]) -> dict[str, StoredResult]:
        """One asset of the items that this one mates with. Their files count as this asset's.

        An item that does not build is left out, so that a broken plug does not take its socket with it.
        """
        role, asset = MATED_INPUTS[parameter]
        needed = with_upstream(self._code.stages, [asset])
        results = {}
        for item in partners(self._item, role):
            if item.name not in self._mate_runs:
                self._mate_runs[item.name] = ItemRun(
                    self._job, item, self._store, self._code, self._verify, self._on_start
                )
            run = self._mate_runs[item.name]
            run._mate_runs = self._mate_runs
            run.evaluate([asset])
            for error in (run.errors[name] for name in needed if isinstance(run.errors.get(name), TransientError)):
                raise TransientError(
                    "mate_unusable", f"The item {item.name}, which this one mates with, stopped: {error}"
                )
            if asset in run.results:
                results[item.name] = run.results[asset]
                files |= {path: checksum for name in needed for path, checksum in run.assets[name].files.items()}
            else:
                files |= run.files
        return results

    def _own_settings(self, stage: Stage) -> dict[str, Any]:
        return {name: self._item.settings[name] for name in stage.settings}

    def _base(self, scope: str) -> tuple[str, str]:
        return posixpath.split(self._item.source) if scope == "source_files" else (self._item.folder, "")

    def _open(self, scope: str) -> Files:
        folder, entry = self._base(scope)
        return Files(os.path.join(self._job.library, folder), entry, self._job.allowed, self._checksums)

    def _in_library(self, scope: str, name: str) -> str:
        folder, entry = self._base(scope)
        return posixpath.normpath(posixpath.join(folder, name or entry))

    def _require_unedited(self) -> None:
        if edited := self._checksums.edited():
            raise SourceEditedError(edited[0])
