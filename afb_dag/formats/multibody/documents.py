"""The XML of URDF and MJCF files, parsed as leniently as the simulators parse it."""

import re
from pathlib import Path

from lxml import etree

from afb_dag.model.errors import InputError

# ROS, Drake and MuJoCo use TinyXML, so working files have unbound prefixes, `--` in comments, odd declarations
# and, where a C program wrote them, a closing null.
_HARMLESS = {
    etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE,
    etree.ErrorTypes.ERR_HYPHEN_IN_COMMENT,
    etree.ErrorTypes.ERR_RESERVED_XML_NAME,
    etree.ErrorTypes.ERR_UNKNOWN_VERSION,
    etree.ErrorTypes.WAR_NS_URI,
}
_CLOSING_NULL = re.compile(rb"(?<=\w>)\s*\0+\Z")


def parse_xml(path: Path, called: str = "The file") -> etree._Element:
    """The root element, without comments."""
    parser = etree.XMLParser(recover=True, remove_comments=True, remove_pis=True, resolve_entities=False)
    try:
        root = etree.fromstring(_CLOSING_NULL.sub(b"", path.read_bytes()), parser)
    except etree.XMLSyntaxError:
        root = None
    faults = [fault for fault in parser.error_log.filter_from_errors() if fault.type not in _HARMLESS]
    if faults or root is None:
        cause = f"line {faults[0].line}: {faults[0].message.strip()}" if faults else "it is empty"
        raise InputError("unreadable_source", f"{called} is not valid XML ({cause}).", "Correct or export it again.")
    return root


def root_tag(path: Path) -> str:
    """The name of the first element, or nothing where the file is not XML. It reads only the start of the file."""
    try:
        with open(path, "rb") as stream:
            return next((str(element.tag) for _, element in etree.iterparse(stream, ["start"], recover=True)), "")
    except (OSError, etree.XMLSyntaxError):
        return ""
