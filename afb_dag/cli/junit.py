"""A build's result as JUnit XML, with a test case for each item."""

import re
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from afb_dag.checks.verdicts import draft_reasons
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.ownership import write_own
from afb_dag.engine.reports import BuildReport

_SUITE = "afb build"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(path: Path, report: BuildReport, passing: Collection[str]) -> None:
    suite = ElementTree.Element("testsuite", name=_SUITE, tests=str(len(report.items)))
    for item in report.items:
        case = ElementTree.SubElement(suite, "testcase", classname="afb", name=item.name)
        text = "\n".join(f"{f.severity} {f.code}: {f.message} {f.remedy}".strip() for f in item.findings)
        if item.status in passing:
            ElementTree.SubElement(case, "system-out").text = f"{item.status}\n{text}".strip()
        else:
            reasons = (finding.message for finding in draft_reasons(item.findings))
            unreleased = " ".join([f"It is {item.status}, and not released.", *reasons])
            message = item.errors[0].message if item.errors else unreleased
            kind = "error" if item.status == "blocked" else "failure"
            ElementTree.SubElement(case, kind, type=item.status, message=message).text = text
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(suite.findall("*/error"))))
    ElementTree.indent(suite)
    document = _NOT_XML.sub("?", ElementTree.tostring(suite, "unicode")) + "\n"
    write_own(OutputLayout(report.out), path, document.encode(), _is_our_suite)


def _is_our_suite(path: Path) -> bool:
    return path.read_bytes().startswith(f'<testsuite name="{_SUITE}"'.encode())
