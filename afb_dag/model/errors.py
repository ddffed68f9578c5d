"""The errors that reach users as messages, never as tracebacks."""

from afb_dag.model.findings import Finding


class AfbError(Exception):
    """The base of our errors. It carries the finding that the user sees."""

    def __init__(self, code: str, message: str, remedy: str = "") -> None:
        super().__init__(code, message, remedy)
        self.finding = Finding(code, "error", message, remedy)

    def __str__(self) -> str:
        return f"{self.finding.message} {self.finding.remedy}".strip()


class UsageError(AfbError):
    """The call itself, or library.yaml, is wrong, so nothing can be built."""


class InputError(AfbError):
    """An input is missing, unreadable or ambiguous. The item is blocked."""


class CheckError(AfbError):
    """A check failed so that no record can be made. The item fails without a package."""


class TransientError(AfbError):
    """A failure that may pass, such as a time-out. It is retried a bounded number of times."""
