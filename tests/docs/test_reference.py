import ast
import re
from pathlib import Path

import pytest

from afb_dag.model.codes import CODES
from docs.reference import generated

ROOT = Path(__file__).parents[2]
REGISTERED = [code for codes in CODES.values() for code in codes]
SOURCES = [path.read_text() for path in (ROOT / "afb_dag").rglob("*.py") if path.parent.name != "codes"]
CODED = {"Finding", "InputError", "UsageError", "CheckError", "TransientError", "finding", "fault"}


def spelled_codes(source):
    """The codes that are written out: as the first argument of a finding or an error, or assigned to `code`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in CODED and node.args:
            value = node.args[0]
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "code":
            value = node.value
        else:
            continue
        for option in (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,):
            if isinstance(option, ast.Constant) and re.fullmatch(r"[a-z]+(_[a-z]+)+", str(option.value)):
                yield option.value


@pytest.mark.parametrize("name", generated())
def test_the_generated_files_are_current(name):
    assert (ROOT / "docs" / name).read_text() == generated()[name], "run `make reference`"


def test_every_code_in_the_source_has_one_meaning():
    spelled = {code for source in SOURCES for code in spelled_codes(source)}
    assert len(spelled) > 150
    assert sorted(spelled - set(REGISTERED)) == []
    assert len(set(REGISTERED)) == len(REGISTERED)


def test_every_listed_code_can_occur():
    text = "".join(SOURCES)

    def is_composed(code):
        prefix, _, rest = code.partition("_")
        return f'f"{prefix}_{{' in text and f'"{rest}"' in text

    assert [code for code in REGISTERED if f'"{code}"' not in text and not is_composed(code)] == []
