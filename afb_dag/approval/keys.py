"""Ed25519 keys in OpenSSH's formats."""

import base64
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from afb_dag.model.errors import UsageError
from afb_dag.model.settings.review import public_key

_MAKE_ONE = "Make one with `ssh-keygen -t ed25519`, or leave out --key to have afb make its own."


def default_key_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "afb" / "id_ed25519"


def public_line(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


def fingerprint(public: str) -> str:
    """The key's short name, as `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(public.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def create_key(path: Path) -> Ed25519PrivateKey:
    """Write a new key that only its owner can read, and its public half beside it.

    The file appears whole or not at all. Where another afb has just made one, that key is returned.
    """
    key = Ed25519PrivateKey.generate()
    text = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent) as stream:
            stream.write(text)
            stream.flush()
            try:
                os.link(stream.name, path)
            except FileExistsError:
                return load_key(path, str)
        path.with_name(f"{path.name}.pub").write_text(f"{public_line(key)}\n", encoding="utf-8")
    except OSError as error:
        message = f"A key cannot be written to {path}: {error.strerror}."
        raise UsageError("key_unwritable", message, "Name an existing key with --key.") from error
    return key


def load_key(path: Path, passphrase: Callable[[], str]) -> Ed25519PrivateKey:
    """Read a private key. `passphrase` is called only for one that has a passphrase."""
    text = _read(path)
    if text.lstrip().startswith((b"ssh-", b"ecdsa-", b"sk-")):
        raise UsageError("key_unusable", f"{path} is a public key.", "Name the private key: the file without .pub.")
    try:
        try:
            key = serialization.load_ssh_private_key(text, None)
        except TypeError:
            key = _unlock(path, text, passphrase())
    except (ValueError, UnsupportedAlgorithm) as error:
        raise UsageError("key_unusable", f"{path} is not an OpenSSH Ed25519 private key.", _MAKE_ONE) from error
    if not isinstance(key, Ed25519PrivateKey):
        kind = type(key).__name__.removesuffix("PrivateKey")
        raise UsageError("key_unusable", f"{path} holds a key of type {kind}, and approvals need Ed25519.", _MAKE_ONE)
    return key


def read_public_keys(path: Path) -> set[str]:
    """Every Ed25519 key in a text file: a .pub, authorized_keys or allowed_signers file, or a library.yaml."""
    lines = (line.partition("#")[0] for line in _read(path).decode("utf-8", "replace").splitlines())
    try:
        keys = {public_key(match) for line in lines for match in re.findall(r"ssh-ed25519 +[A-Za-z0-9+/=]+", line)}
    except ValueError as error:
        raise UsageError(
            "key_unusable", f"{path} holds a damaged key.", "Copy the whole line of the .pub file."
        ) from error
    if not keys:
        raise UsageError("key_unusable", f"{path} holds no Ed25519 public key.", "Name a .pub file or a library.yaml.")
    return keys


def _unlock(path: Path, text: bytes, passphrase: str) -> serialization.SSHPrivateKeyTypes:
    try:
        return serialization.load_ssh_private_key(text, passphrase.encode())
    except (ValueError, TypeError) as error:
        raise UsageError("key_passphrase", f"The passphrase for {path} is wrong.", "Try again.") from error


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError("key_unusable", f"{path} cannot be read: {error.strerror}.", "Check the path.") from error
