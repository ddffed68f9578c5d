"""What readers say about a file that they cannot take whole."""

from afb_dag.model.errors import InputError
from afb_dag.model.findings import Finding

INCOMPLETE = "truncated_source"


def malformed(message: str, remedy: str = "Export or copy the file again.") -> InputError:
    return InputError("malformed_source", message, remedy)


def truncated(detail: str) -> InputError:
    return InputError("truncated_source", f"The file is cut short: {detail}.", "Export or copy the file again.")


def no_surface(points: int = 0) -> InputError:
    if points:
        return InputError(
            "point_cloud",
            f"The file has {points:,} points and no faces: it is a point cloud or a wireframe, with no surface.",
            "Reconstruct a surface from it (Poisson reconstruction, for example) and export that.",
        )
    return InputError("no_surface", "The file holds no surface.", "Check the export, and that the file is a 3D model.")


def left_out(what: str, remedy: str = "") -> Finding:
    return Finding("source_content_ignored", "warning", f"Left out of the item: {what}.", remedy)


def hidden(what: str) -> Finding:
    return Finding("source_content_ignored", "info", f"Left out of the item: the {what} that the file hides.")


def perhaps_incomplete(message: str) -> Finding:
    """A sign that faces were lost. It blocks the item if its surface then turns out to be open."""
    return Finding(INCOMPLETE, "warning", message, "Export or copy the file again.")
