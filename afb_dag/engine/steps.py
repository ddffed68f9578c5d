"""Stage results and memoised values in the store."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from afb_dag.engine.code import Code
from afb_dag.engine.codec import decode, encode
from afb_dag.engine.store import DamagedCacheError, Store
from afb_dag.model.digests import digest, sha256
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.plain import to_json, to_plain
from afb_dag.model.results import Figure, Result


@dataclass(frozen=True)
class Step:
    """A stored result, with checksums in place of its bulk. The checksum of its own JSON is the asset's version.

    `memos` are the memoised values that it used, which `afb gc` therefore keeps.
    """

    record: str
    evidence: str | None
    files: dict[str, str]
    figures: dict[str, Figure]
    findings: tuple[Finding, ...]
    memos: list[str]

    @cached_property
    def json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @cached_property
    def version(self) -> str:
        return sha256(self.json)

    @property
    def objects(self) -> list[str]:
        return [self.record, *filter(None, [self.evidence]), *self.files.values()]

    @classmethod
    def load(cls, store: Store, version: str) -> "Step":
        fields = json.loads(store.get(version))
        return cls(**fields | {"findings": tuple(map(Finding.restored, fields["findings"]))})

    @classmethod
    def of(cls, store: Store, result: Result[Any], memos: list[str]) -> "Step":
        """Store a result's bulk."""
        return cls(
            record=store.put(encode(result.record)),
            evidence=None if result.evidence is None else store.put(to_json(result.evidence)),
            files={path: store.put(data) for path, data in result.files.items()},
            figures=to_plain(result.figures),
            findings=tuple(result.findings),
            memos=memos,
        )


class StoredFiles(Mapping[str, bytes]):
    """Files that are fetched when they are read."""

    def __init__(self, store: Store, checksums: Mapping[str, str]) -> None:
        self._store = store
        self._checksums = checksums

    def __getitem__(self, path: str) -> bytes:
        return self._store.get(self._checksums[path])

    def __iter__(self) -> Iterator[str]:
        return iter(self._checksums)

    def __len__(self) -> int:
        return len(self._checksums)


class StoredResult:
    """A `Result` whose parts are fetched on first use. Its evidence is plain JSON."""

    def __init__(self, store: Store, step: Step) -> None:
        self._store = store
        self.step = step
        self.findings = step.findings
        self.figures = step.figures
        self.files = StoredFiles(store, step.files)

    @cached_property
    def record(self) -> Any:
        return decode(self._store.get(self.step.record))

    @cached_property
    def evidence(self) -> Any:
        return json.loads(self._store.get(self.step.evidence)) if self.step.evidence else None


class StepCache:
    """Finds a step by its key and by the files that it read, which are known only once it has run.

    The entry under the key lists the sets of file names that were read under it. A second entry, under the key and
    the checksums of one such set, names the step.
    """

    def __init__(self, store: Store, verify: bool) -> None:
        self._store = store
        self._verify = verify

    def find(self, key: str, scopes: Mapping[str, Files]) -> Step | None:
        """On a hit, `scopes` have observed what the step did."""
        for names in (self._store.recall(key) or []) if scopes else [{}]:
            observed = {scope: {name: scopes[scope].look(name)[1] for name in names[scope]} for scope in names}
            if step := self._load(self._store.recall(digest(key, observed))):
                for scope, files in scopes.items():
                    files.observed.update(observed[scope])
                return step
        return None

    def save(self, key: str, scopes: Mapping[str, Files], step: Step) -> None:
        observed = {scope: files.observed for scope, files in scopes.items()}
        self._store.remember(digest(key, observed), self._store.put(step.json))
        if scopes:
            names = {scope: list(files) for scope, files in observed.items()}
            known = self._store.recall(key) or []
            if names not in known:
                self._store.remember(key, [names, *known])

    def _load(self, version: str | None) -> Step | None:
        with suppress(DamagedCacheError):
            step = Step.load(self._store, version) if version else None
            for checksum in step.objects if step and self._verify else ():
                self._store.get(checksum)
            return step
        return None


class StoreMemo:
    """The `Memo` of one run of one stage."""

    def __init__(self, store: Store, code: Code) -> None:
        self._store = store
        self._code = code
        self.used: list[str] = []

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        arguments = sha256(encode((args, kwargs)))
        key = digest(self._code.modules[function.__module__], function.__qualname__, arguments)
        if checksum := self._store.recall(key):
            with suppress(DamagedCacheError):
                value = decode(self._store.get(checksum))
                self.used.append(checksum)
                return value
        data = encode(function(*args, **kwargs))
        self.used.append(self._store.put(data))
        self._store.remember(key, self.used[-1])
        return decode(data)  # The same types as a hit returns, so that a clean build equals an incremental one.
