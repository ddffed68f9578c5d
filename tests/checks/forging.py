"""Edits to a package that come with a checksum list to suit, and the ways to make one of every kind."""

import copy
import json
import re
from pathlib import Path
from xml.etree.ElementTree import SubElement, fromstring, tostring

import numpy as np
from pxr import Gf, Sdf

from afb_dag.approval.seal import CHECKSUMS, checksum_files, package_format
from afb_dag.checks.verification.verify import verify_package
from tests.libraries import write

RELEASED = Path(__file__).parents[1] / "released"
XML_LOOKS = ("rgba", "metallic", "roughness", "specular", "shininess")
USD_LOOKS = re.compile(
    r"/Looks|primvars:|semantics:|simready:|confidence|\.normals|material:binding$|/Visuals/.*\.(ext|sub)"
)


def reseal(package):
    version = package_format(package)
    (package / CHECKSUMS).unlink()
    files = {path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()}
    listed = json.loads(checksum_files(files)[CHECKSUMS]) | {"format_version": version}
    write(package, {CHECKSUMS: json.dumps(listed)})
    return package


def forge(package, patterns, old, new):
    """Replace a regular expression in every matching file, and rewrite the checksum list to suit."""
    changed = 0
    for path in (path for pattern in patterns.split() for path in package.glob(pattern)):
        text, count = re.subn(old, new, path.read_text())
        path.write_text(text)
        changed += count
    assert changed
    return reseal(package)


def faults(package, trusted=None):
    return " ".join(f"{finding.code}: {finding.message}" for finding in verify_package(package, trusted).findings)


def xml_edits(path, rng):
    """The kind of each edit, and a function that makes it. Each element is removed, doubled and added to."""
    original = path.read_bytes()

    def edit(index, change):
        def apply():
            root = fromstring(original)
            element = list(root.iter())[index]
            change(element, next((parent for parent in root.iter() if element in list(parent)), None))
            path.write_bytes(tostring(root))

        return apply

    for index, element in enumerate(fromstring(original).iter()):
        changes = {
            "add attribute": lambda e, _: e.set("gravcomp", "1"),
            "add child": lambda e, _: SubElement(e, "weld"),
        }
        if index:
            changes["remove"] = lambda e, parent: parent.remove(e)
            changes["double"] = lambda e, parent: parent.append(copy.deepcopy(e))
        for key in element.attrib.keys() - XML_LOOKS:
            changes[f"change {key}"] = lambda e, _, key=key: e.set(key, _other_text(e.get(key), rng))
            changes[f"drop {key}"] = lambda e, _, key=key: e.attrib.pop(key)
        for name, change in sorted(changes.items()):
            yield (path.suffix, element.tag, element.get("class", "").rpartition(".")[2], name), edit(index, change)


def _other_text(text, rng):
    try:
        values = np.array(text.split(), float)
    except ValueError:
        return {"true": "false", "enable": "disable"}.get(text, text + "x")
    return " ".join(f"{value:.12g}" for value in _other_numbers(values, rng))


def _other_numbers(values, rng):
    changed = np.array(values, float)
    changed.flat[rng.integers(changed.size)] += 0.1 * (np.abs(changed).max() or 1)
    return changed


def usd_edits(path, rng):
    """Each prim is removed, deactivated and added to, and each property is removed, changed and animated."""

    def edit(spec_path, change):
        def apply():
            layer = Sdf.Layer.OpenAsAnonymous(str(path))
            change(layer.GetObjectAtPath(spec_path))
            layer.Export(str(path))

        return apply

    layer = Sdf.Layer.OpenAsAnonymous(str(path))
    paths = []
    layer.Traverse("/", paths.append)
    for spec in filter(None, map(layer.GetObjectAtPath, sorted(paths))):
        if spec.path.IsPrimPath():
            changes = {
                "deactivate": lambda prim: prim.SetInfo("active", False),
                "add schema": lambda prim: prim.SetInfo("apiSchemas", Sdf.TokenListOp.Create(["PhysxRigidBodyAPI"])),
                "add attribute": lambda prim: Sdf.AttributeSpec(prim, "physics:density", Sdf.ValueTypeNames.Float),
                "add child": lambda prim: Sdf.PrimSpec(prim, "weld", Sdf.SpecifierDef, "PhysicsFixedJoint"),
            }
            if spec.specifier == Sdf.SpecifierDef and "/Looks" not in str(spec.path):
                changes["remove"] = lambda prim: prim.realNameParent.nameChildren.__delitem__(prim.name)
            kind = (spec.typeName, "/Visuals" in str(spec.path))
        elif spec.path.IsPropertyPath() and not USD_LOOKS.search(str(spec.path)):
            changes = {"remove": lambda held: held.owner.RemoveProperty(held)}
            if isinstance(spec, Sdf.RelationshipSpec):
                changes["retarget"] = lambda held: held.targetPathList.prependedItems.append("/elsewhere")
            else:
                changes["change"] = lambda held: held.SetInfo("default", _other_value(held.default, rng))
                changes["animate"] = lambda held: held.layer.SetTimeSample(held.path, 1.0, held.default)
            kind = (spec.name, "/Visuals" in str(spec.path))
        else:
            continue
        for name, change in changes.items():
            yield (".usd", *(kind[1:] if name == "animate" else kind), name), edit(spec.path, change)


def _other_value(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value + "x"
    if isinstance(value, float):
        return float(_other_numbers(value, rng))
    if isinstance(value, Gf.Quatf | Gf.Quatd):
        return value * type(value)(0.8, 0.6, 0, 0)
    values = np.array(value)
    if values.dtype.kind != "f":
        return type(value)(list(value)[:-1])
    changed = (1.1 * values + 0.001 * rng.uniform(1, 2)).astype(values.dtype)
    return type(value).FromNumpy(changed) if hasattr(value, "FromNumpy") else type(value)(*changed.tolist())
