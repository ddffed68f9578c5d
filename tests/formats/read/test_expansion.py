"""Small files that expand without end are refused, and modest use of the same features is not."""

import pytest

from afb_dag.model.errors import InputError
from tests.formats.read.model_files import USD_HEADER, mjcf, read, usda

BALL = '<geom size="0.01"/>'


def replicated(counts):
    opening = "".join(f'<replicate count="{count}" offset="0.1 0 0">' for count in counts)
    return f"<body>{opening}{BALL}{'</replicate>' * len(counts)}</body>"


def attaching_twice(folder, levels):
    mjcf(folder, f'<body name="b">{BALL}</body>', name="m0.xml")
    for level in range(1, levels + 1):
        copies = "".join(f'<attach model="m" body="b" prefix="{prefix}"/>' for prefix in "xy")
        asset = f'<asset><model name="m" file="m{level - 1}.xml"/></asset>'
        path = mjcf(folder, f'<body name="b">{copies}</body>', asset, f"m{level}.xml")
    return path


def doubling(folder, levels, arc="references"):
    text = 'class "p0" {\ndef Cube "c" {}\n}\n'
    for level in range(1, levels + 1):
        children = "\n".join(f'def "{name}" ({arc} = </p{level - 1}>) {{}}' for name in "ab")
        text += f'class "p{level}" {{\n{children}\n}}\n'
    return usda(folder, text + f'def "top" ({arc} = </p{levels}>) {{}}')


def doubling_files(folder, levels, spelling=str):
    header = USD_HEADER.replace("(\n", '(\n defaultPrim = "p"\n')
    usda(folder, 'def Cube "p" {}', "l0.usda", header)
    for level in range(1, levels + 1):
        below = spelling(f"l{level - 1}.usda")
        children = "\n".join(f'def "{name}" (references = @{below}@) {{}}' for name in "ab")
        path = usda(folder, f'def "p" {{\n{children}\n}}', f"l{level}.usda", header)
    return path


MAKERS = {
    "replicate": lambda folder, levels: mjcf(folder, replicated([2] * levels)),
    "attach": attaching_twice,
    "references": doubling,
    "payload": lambda folder, levels: doubling(folder, levels, "payload"),
    "inherits": lambda folder, levels: doubling(folder, levels, "inherits"),
    "files": doubling_files,
    "files in another case": lambda folder, levels: doubling_files(folder, levels, str.upper),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_three_doublings_give_eight_parts(tmp_path, kind):
    assert sum(len(body.parts) for body in read(MAKERS[kind](tmp_path, 3)).bodies) == 8


@pytest.mark.parametrize("kind", MAKERS)
def test_forty_doublings_are_refused(tmp_path, kind):
    with pytest.raises(InputError) as refusal:
        read(MAKERS[kind](tmp_path, 40))
    assert refusal.value.finding.code == "source_too_large"


@pytest.mark.parametrize("world", [replicated([10**9]), '<composite type="cable" curve="s" count="900000 1 1"/>'])
def test_one_huge_count_is_refused(tmp_path, world):
    with pytest.raises(InputError, match="the limit is 10,000"):
        read(mjcf(tmp_path, world))
