"""The content-addressed store, in a folder or on any file system that fsspec knows."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from afb_dag.model.atomic import write_atomic
from afb_dag.model.digests import sha256
from afb_dag.model.errors import TransientError, UsageError

FORMAT = "v1"
_SEAL_BYTES = 64
"""An entry begins with a SHA-256 in hexadecimal."""


class DamagedCacheError(TransientError):
    """A stored object is missing or is not what its name says."""

    def __init__(self) -> None:
        super().__init__("cache_damaged", "A cached record is missing or damaged.", "Run `afb build --rehash`.")


class Store:
    """Objects go by the checksum of their content, and entries by a key. Both are checked when they are read."""

    def __init__(self, location: str) -> None:
        try:
            self._files, root = fsspec.url_to_fs(location, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise UsageError(
                "bad_store", f"The store cannot be opened: {error}.", "Correct `store`, or install afb-dag[s3]."
            ) from error
        self._root = f"{root}/{FORMAT}"

    def put(self, data: bytes) -> str:
        checksum = sha256(data)
        self._write(self.path("objects", checksum), data)
        return checksum

    def get(self, checksum: str) -> bytes:
        data = self._read(self.path("objects", checksum))
        if data is None or sha256(data) != checksum:
            raise DamagedCacheError
        return data

    def remember(self, key: str, value: object) -> None:
        text = json.dumps(value).encode()
        self._write(self.path("entries", key), sha256(key.encode() + text).encode() + text)

    def recall(self, key: str) -> Any:
        """The entry's value. A damaged entry is the same as none."""
        data = self._read(self.path("entries", key)) or b""
        seal = data[:_SEAL_BYTES]
        text = data[_SEAL_BYTES:]
        return json.loads(text) if sha256(key.encode() + text).encode() == seal else None

    def path(self, kind: str, name: str) -> str:
        return f"{self._root}/{kind}/{name[:2]}/{name}"

    def sizes(self, kind: str) -> dict[str, int]:
        """The bytes in each file of `objects` or `entries`, by path."""
        return {path: info["size"] for path, info in self._files.find(f"{self._root}/{kind}", detail=True).items()}

    def remove(self, path: str) -> None:
        self._files.rm_file(path)

    def _read(self, path: str) -> bytes | None:
        with self._connection(), suppress(FileNotFoundError):
            return bytes(self._files.cat_file(path))
        return None

    def _write(self, path: str, data: bytes) -> None:
        if isinstance(self._files, LocalFileSystem):
            write_atomic(path, data)
        else:
            with self._connection():
                self._files.pipe_file(path, data)  # An object store's put is atomic by itself.

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Each remote file system raises errors of its own, which share no base class."""
        try:
            yield
        except Exception as error:
            if isinstance(self._files, LocalFileSystem):
                raise
            message = f"The store cannot be reached ({type(error).__name__}: {error})."
            raise TransientError("store_unreachable", message, "Check the connection, and build again.") from error
