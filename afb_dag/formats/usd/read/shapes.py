"""USD meshes and implicit shapes, as parts in the prim's own frame."""

from dataclasses import replace

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade

from afb_dag.formats.faults import left_out
from afb_dag.formats.limits import check_triangles
from afb_dag.formats.meshes.parts import compact
from afb_dag.formats.meshes.polygons import triangulate
from afb_dag.formats.multibody.bodies import Palette, primitive_part, tapered_part
from afb_dag.formats.usd.read.looks import BoundLook, Looks
from afb_dag.geometry.frames import frame
from afb_dag.model.arrays import Floats32, Ints
from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import Surface, colour
from afb_dag.model.scene import Part
from afb_dag.model.shapes import PrimitiveKind

_UV_NAMES = ("st", "st0", "st_0", "UVMap", "uv", "map1")
_ROUND = ("Cylinder", "Cylinder_1", "Capsule", "Capsule_1", "Cone")


class PrimShapes:
    """Reads each prim once, and gathers the surfaces and findings."""

    def __init__(self, time: Usd.TimeCode, files: Files | None) -> None:
        self.palette = Palette()
        self.findings: list[Finding] = []
        self._time, self._looks = time, Looks(files, self.findings)
        self._parts: dict[tuple[Sdf.Path, bool], Part | None] = {}
        self._triangles = 0

    def read(self, prim: Usd.Prim, painted: bool) -> Part | None:
        """The prim's surface, with its look if `painted`. None where it has no surface."""
        key = (prim.GetPath(), painted)
        if key not in self._parts:
            try:
                self._parts[key] = self._part(prim, painted)
            except InputError as error:
                cause = error.finding
                raise InputError(cause.code, f"{prim.GetPath()}: {cause.message}", cause.remedy) from None
        if part := self._parts[key]:
            self._triangles += len(part.mesh.faces)
            check_triangles(self._triangles)
        return part

    def _part(self, prim: Usd.Prim, painted: bool) -> Part | None:
        if prim.IsA(UsdGeom.Mesh):
            return self._mesh(UsdGeom.Mesh(prim), painted)
        if prim.GetTypeName() not in ("Cube", "Sphere", *_ROUND):
            self.findings.append(left_out(f"{prim.GetTypeName()} prims, which are no polygon surface"))
            return None
        part = self._implicit(prim)
        if part is None or not painted:
            return part
        look = self._looks.bound_to(prim)
        own = look and not look.takes_vertex_colours
        return self.palette.paint(part, fallback=look.surface if look and own else self._display_surface(prim))

    def _implicit(self, prim: Usd.Prim) -> Part | None:
        def value(name: str) -> float:
            return float(prim.GetAttribute(name).Get(self._time))

        kind = prim.GetTypeName()
        name = prim.GetName()
        if kind in ("Cube", "Sphere"):
            size = [value("size") / 2] * 3 if kind == "Cube" else [value("radius")]
            return primitive_part(name, "box" if kind == "Cube" else "sphere", size, np.eye(4)) if size[0] else None
        along = frame(np.roll(np.eye(3), "ZXY".index(prim.GetAttribute("axis").Get()), axis=0))
        bottom, top = (value("radiusBottom"), value("radiusTop")) if kind.endswith("_1") else [value("radius")] * 2
        shape: PrimitiveKind = "capsule" if kind.startswith("Capsule") else "cylinder"
        half = value("height") / 2
        if kind != "Cone" and bottom == top:
            return primitive_part(name, shape, [top, half], along) if top else None
        return tapered_part(name, shape, (bottom, 0.0 if kind == "Cone" else top), half, along)

    def _mesh(self, mesh: UsdGeom.Mesh, painted: bool) -> Part | None:
        """The control mesh: subdivision is not applied."""
        prim = mesh.GetPrim()
        points = self._array(mesh.GetPointsAttr(), np.float64).reshape(-1, 3)
        counts = self._array(mesh.GetFaceVertexCountsAttr(), np.int64)
        indices = self._array(mesh.GetFaceVertexIndicesAttr(), np.int64)
        corners, polygons = triangulate(points, counts, indices)
        kept = ~np.isin(polygons, self._array(mesh.GetHoleIndicesAttr(), np.int64))
        corners = corners[kept]
        polygons = polygons[kept]
        if not len(corners):
            self.findings.append(left_out(f"the mesh {prim.GetName()}, which has no faces"))
            return None
        if mesh.GetOrientationAttr().Get() == UsdGeom.Tokens.leftHanded:
            corners = corners[:, ::-1]
        part = Part(prim.GetName(), compact(points, indices[corners]))
        if not painted:
            return part
        rows = {
            "constant": np.zeros_like(corners),
            "uniform": np.broadcast_to(polygons[:, None], corners.shape),
            "faceVarying": corners,
            **dict.fromkeys(["vertex", "varying"], indices[corners]),
        }
        return self._painted(mesh, part, rows, len(counts))

    def _painted(self, mesh: UsdGeom.Mesh, part: Part, rows: dict[str, Ints], polygon_count: int) -> Part:
        prim = mesh.GetPrim()
        primvars = UsdGeom.PrimvarsAPI(mesh)
        looks = [self._looks.bound_to(prim)]
        chosen = np.zeros(polygon_count, dtype=np.int64)
        for subset in UsdGeom.Subset.GetGeomSubsets(mesh, UsdGeom.Tokens.face):
            if UsdShade.MaterialBindingAPI(subset.GetPrim()).GetDirectBindingRel():
                members = self._array(subset.GetIndicesAttr(), np.int64)
                chosen[members[(members >= 0) & (members < polygon_count)]] = len(looks)
                looks.append(self._looks.bound_to(subset.GetPrim()))
        chosen = chosen[rows["uniform"][:, 0]]
        normals = self._primvar(primvars.GetPrimvar("normals"), rows)
        if normals is None and len(stated := self._array(mesh.GetNormalsAttr(), np.float32)):
            normals = self._spread(stated, mesh.GetNormalsInterpolation(), rows, f"normals of {prim.GetName()}")
        shows_colours = any(look is None or look.takes_vertex_colours for look in looks) and not (
            len(looks) > 1 and chosen.all()
        )
        colours = self._colours(mesh, rows) if shows_colours else None
        plain = self._display_surface(prim) if colours is None else None
        surfaces = [look.surface if look and not (look.takes_vertex_colours and plain) else plain for look in looks]
        local = np.where([surface is not None for surface in surfaces], np.arange(len(looks)), -1)[chosen]
        uvs = self._uvs(primvars, rows, looks, chosen)
        part = replace(part, uvs=uvs, normals=normals, colours=colours, face_surfaces=local)
        return self.palette.paint(part, surfaces)

    def _uvs(
        self, primvars: UsdGeom.PrimvarsAPI, rows: dict[str, Ints], looks: list[BoundLook | None], chosen: Ints
    ) -> Floats32 | None:
        named = [
            primvars.GetPrimvar(name) for name in (*(look.uv_primvar for look in looks if look), *_UV_NAMES) if name
        ]
        typed = [each for each in primvars.GetAuthoredPrimvars() if each.GetTypeName().role == "TextureCoordinate"]
        uvs = self._primvar(next((each for each in named + typed if each and each.HasValue()), None), rows)
        if uvs is None or uvs.shape[2] < 2:
            return None
        uvs = np.ascontiguousarray(uvs[..., :2])
        for index, look in enumerate(looks):
            if look and not np.array_equal(look.uv_transform, np.eye(3)):
                uvs[chosen == index] = uvs[chosen == index] @ look.uv_transform[:2, :2].T + look.uv_transform[:2, 2]
        return uvs

    def _colours(self, mesh: UsdGeom.Mesh, rows: dict[str, Ints]) -> Floats32 | None:
        primvar = mesh.GetDisplayColorPrimvar()
        rgb = None if primvar.GetInterpolation() == "constant" else self._primvar(primvar, rows)
        if rgb is None:
            return None
        alpha = self._primvar(mesh.GetDisplayOpacityPrimvar(), rows)
        return np.concatenate([rgb[..., :3], np.ones_like(rgb[..., :1]) if alpha is None else alpha], axis=2)

    def _display_surface(self, prim: Usd.Prim) -> Surface | None:
        primvars = UsdGeom.PrimvarsAPI(prim)
        rgb, alpha = (
            np.round(self._array(primvars.FindPrimvarWithInheritance(name).GetAttr(), np.float64), 6).ravel()
            for name in ("displayColor", "displayOpacity")
        )
        return Surface("colour", colour(rgb), float(alpha[0]) if len(alpha) else 1.0) if len(rgb) else None

    def _primvar(self, primvar: UsdGeom.Primvar | None, rows: dict[str, Ints]) -> Floats32 | None:
        if not primvar or not len(values := self._array(primvar.GetAttr(), np.float32)):
            return None
        what = f"{primvar.GetPrimvarName()} of {primvar.GetAttr().GetPrim().GetName()}"
        if primvar.IsIndexed():
            indices = self._array(primvar.GetIndicesAttr(), np.int64)
            values = values[indices] if ((indices >= 0) & (indices < len(values))).all() else values[:0]
        return self._spread(values, primvar.GetInterpolation(), rows, what)

    def _spread(self, values: Floats32, interpolation: str, rows: dict[str, Ints], what: str) -> Floats32 | None:
        """A value for each face corner."""
        if interpolation not in rows or rows[interpolation].max() >= len(values):
            self.findings.append(left_out(f"the {what}, which has too few values for its interpolation"))
            return None
        return values.reshape(len(values), -1).take(rows[interpolation], axis=0)

    def _array(self, attribute: Usd.Attribute, dtype: type) -> np.ndarray:
        value = attribute.Get(self._time) if attribute else None
        return np.empty(0, dtype) if value is None else np.array(value, dtype=dtype, ndmin=1)
