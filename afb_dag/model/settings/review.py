"""Settings for approval, and the types shared by every value that can be approved."""

import base64
import binascii
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, model_validator

from afb_dag.model.settings.base import OneOrMore, Settings

_KEY_HEADER = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


def _words(value: Any) -> Any:
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


def public_key(line: str) -> str:
    """An OpenSSH Ed25519 public key without its comment, so that equal keys are equal strings."""
    words = line.split()
    try:
        blob = base64.b64decode(words[1], validate=True) if words[:1] == ["ssh-ed25519"] and words[1:] else b""
    except binascii.Error:
        blob = b""
    if not blob.startswith(_KEY_HEADER) or len(blob) != len(_KEY_HEADER) + 32:
        raise ValueError("a key must be the line of an Ed25519 .pub file, which begins with `ssh-ed25519 AAAA`")
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


Names = Annotated[tuple[str, ...], OneOrMore]
"""One name, or a list of them."""
AnyWords = BeforeValidator(_words)
"""Annotates a choice among snake-case words, so that users may type it with capitals, spaces or hyphens."""
PublicKey = Annotated[str, AfterValidator(public_key)]


class Reviewer(Settings):
    """Someone whose approvals count. The line of a .pub file alone will do."""

    key: PublicKey
    """The OpenSSH Ed25519 public key."""
    name: str = ""
    """Whose key it is. Packages publish it with each signature."""

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        # The line's comment is no name that was given: ssh-keygen fills it with the login and the host.
        return {"key": value} if isinstance(value, str) else value
