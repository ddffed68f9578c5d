"""The geoms of a compiled MuJoCo model, as parts in their body's frame."""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np

from afb_dag.formats.conversion import transform_part
from afb_dag.formats.meshes.parts import compact
from afb_dag.formats.mjcf.read.spec import Originals
from afb_dag.formats.multibody.bodies import Palette, ellipsoid_part, make_body, primitive_part
from afb_dag.formats.multibody.meshes import display_surface
from afb_dag.geometry.frames import pose_frame
from afb_dag.geometry.meshes import concatenate, extent
from afb_dag.model.arrays import Floats
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Surface, Texture
from afb_dag.model.mass import Inertial
from afb_dag.model.scene import Body, Part
from afb_dag.model.shapes import Convex, PrimitiveKind

_Geom = mujoco.mjtGeom
_Role = mujoco.mjtTextureRole
_PRIMITIVES: dict[int, tuple[PrimitiveKind, int]] = {
    int(_Geom.mjGEOM_BOX): ("box", 3),
    int(_Geom.mjGEOM_SPHERE): ("sphere", 1),
    int(_Geom.mjGEOM_CYLINDER): ("cylinder", 2),
    int(_Geom.mjGEOM_CAPSULE): ("capsule", 2),
}
_MAPS: dict[int, dict[MapKind, str]] = {
    int(_Role.mjTEXROLE_RGB): {"base_colour": "rgb"},
    int(_Role.mjTEXROLE_RGBA): {"base_colour": "rgb", "opacity": "a"},
    int(_Role.mjTEXROLE_NORMAL): {"normal": "rgb"},
    int(_Role.mjTEXROLE_EMISSIVE): {"emissive": "rgb"},
    int(_Role.mjTEXROLE_OCCLUSION): {"occlusion": "r"},
    int(_Role.mjTEXROLE_ROUGHNESS): {"roughness": "r"},
    int(_Role.mjTEXROLE_METALLIC): {"metallic": "r"},
    int(_Role.mjTEXROLE_OPACITY): {"opacity": "r"},
    int(_Role.mjTEXROLE_ORM): {"occlusion": "r", "roughness": "g", "metallic": "b"},
}
_UNSET_RGBA = (0.5, 0.5, 0.5, 1.0)
_UNSET_FRICTION = 1.0
_LAST_SHOWN_GROUP = 2


def local_frame(model: mujoco.MjModel, kind: str, index: int) -> Floats:
    """A `body`, `geom` or `mesh` in the frame that holds it."""
    return pose_frame(np.concatenate([getattr(model, f"{kind}_{part}")[index] for part in ("pos", "quat")]))


def collides(model: mujoco.MjModel, geom: int) -> bool:
    paired = geom in model.pair_geom1 or geom in model.pair_geom2
    return bool(model.geom_contype[geom] or model.geom_conaffinity[geom] or paired)


def is_terrain(model: mujoco.MjModel, geom: int) -> bool:
    return int(model.geom_type[geom]) in (int(_Geom.mjGEOM_PLANE), int(_Geom.mjGEOM_HFIELD))


class Geoms:
    """Reads the geoms of one model, and gathers their surfaces and findings."""

    def __init__(self, model: mujoco.MjModel, originals: Originals) -> None:
        self.palette = Palette()
        self.findings: list[Finding] = []
        self.colliders: dict[int, Convex] = {}
        self._model = model
        self._originals = originals

    def body(self, name: str, item_from_body: Floats, geoms: Sequence[int], inertial: Inertial | None) -> Body:
        """Where its colliders state several frictions, the body's is the highest, since that is a pad's."""
        parts = {geom: self._parts(geom, name) for geom in geoms}
        solid = [geom for geom in geoms if collides(self._model, geom)]
        visuals = [self._painted(geom, part) for geom in self._visual(parts, solid) for part in parts[geom]]
        body = make_body(name, item_from_body, visuals, [_whole(parts[geom]) for geom in solid], inertial)
        self.colliders |= zip(solid, body.colliders, strict=True)
        frictions = self._model.geom_friction[solid, 0]
        return replace(body, friction=float(frictions.max())) if (frictions != _UNSET_FRICTION).any() else body

    def _visual(self, parts: dict[int, list[Part]], solid: list[int]) -> list[int]:
        """MJCF has no mark for the visual surface, and many models draw their colliders over it.

        It is the geoms that are drawn and do not collide. A drawn collider belongs to it too where it is opaque
        and in their group, or where they are mere trim, less than half its size.
        """
        groups = self._model.geom_group
        opaque = [geom for geom in parts if self._rgba(geom)[3] > 0]
        shown = [geom for geom in opaque if groups[geom] <= _LAST_SHOWN_GROUP]
        looks = [geom for geom in shown or opaque if geom not in solid]
        both = [geom for geom in shown if geom in solid]
        if looks and both and 2 * _span(parts, looks) >= _span(parts, both):
            both = [geom for geom in both if groups[geom] in groups[looks] and self._rgba(geom)[3] == 1]
        return sorted(looks + both) or solid

    def _parts(self, geom: int, body: str) -> list[Part]:
        model = self._model
        kind = int(model.geom_type[geom])
        mesh = int(model.geom_dataid[geom])
        name = model.geom(geom).name
        placed = local_frame(model, "geom", geom)
        if kind in _PRIMITIVES:
            shape, count = _PRIMITIVES[kind]
            return [primitive_part(name or f"{body}_{shape}", shape, model.geom_size[geom, :count], placed)]
        if kind == int(_Geom.mjGEOM_ELLIPSOID):
            return [ellipsoid_part(name or f"{body}_ellipsoid", model.geom_size[geom], placed)]
        name = name or model.mesh(mesh).name
        if mesh not in self._originals.meshes:
            return [transform_part(placed, _compiled_mesh(model, mesh, name))]
        # The compiler has folded the mesh's principal frame into the geom's.
        principal = local_frame(model, "mesh", mesh)
        placed = np.asarray(placed @ np.linalg.inv(principal)).round(14) + 0.0
        pieces = self._originals.meshes[mesh]
        names = [name] if len(pieces) == 1 else [f"{name}_{piece.name}" for piece in pieces]
        return [replace(transform_part(placed, piece), name=new) for piece, new in zip(pieces, names, strict=True)]

    def _rgba(self, geom: int) -> Floats:
        own = self._model.geom_rgba[geom]
        material = self._model.geom_matid[geom]
        rgba = self._model.mat_rgba[material] if material >= 0 and tuple(own) == _UNSET_RGBA else own
        return np.round(rgba.astype(np.float64), 6)

    def _painted(self, geom: int, part: Part) -> Part:
        material = int(self._model.geom_matid[geom])
        surface = display_surface(self._model.mat(material).name if material >= 0 else "colour", self._rgba(geom))
        return self.palette.paint(part, fallback=self._finished(surface, material, part) if material >= 0 else surface)

    def _finished(self, surface: Surface, material: int, part: Part) -> Surface:
        maps: dict[MapKind, Texture] = {}
        for role, texture in self._originals.textures.get(material, {}).items():
            if texture.candidates and part.uvs is not None:
                maps |= {kind: replace(texture, channels=used) for kind, used in _MAPS.get(role, {}).items()}
            else:
                message = f"MuJoCo generates or projects the texture of the material {surface.name}, so it is left out."
                remedy = "Use a 2d image texture on a mesh with UVs."
                self.findings.append(Finding("texture_not_mapped", "info", message, remedy))
        # Unless they are stated, roughness and metallic are -1.
        roughness = float(self._model.mat_roughness[material])
        metallic = float(self._model.mat_metallic[material])
        roughness = roughness if roughness >= 0 else 1.0 if "roughness" in maps else surface.roughness
        metallic = metallic if metallic >= 0 else float("metallic" in maps)
        glow = 1.0 if "emissive" in maps else float(self._model.mat_emission[material])
        red, green, blue = (1.0, 1.0, 1.0) if "emissive" in maps else surface.base_colour
        emissive = (glow * red, glow * green, glow * blue)
        return replace(
            surface, roughness=round(roughness, 6), metallic=round(metallic, 6), emissive=emissive, maps=maps
        )


def _compiled_mesh(model: mujoco.MjModel, mesh: int, name: str) -> Part:
    def rows(values: np.ndarray, start: np.ndarray, count: np.ndarray) -> np.ndarray:
        return values[start[mesh] : start[mesh] + count[mesh]]

    vertices = rows(model.mesh_vert, model.mesh_vertadr, model.mesh_vertnum).astype(np.float64)
    part = Part(name, compact(vertices, rows(model.mesh_face, model.mesh_faceadr, model.mesh_facenum)))
    if model.mesh_texcoordadr[mesh] < 0:
        return part
    uvs = rows(model.mesh_texcoord, model.mesh_texcoordadr, model.mesh_texcoordnum) * [1, -1] + [0, 1]
    return replace(part, uvs=uvs[rows(model.mesh_facetexcoord, model.mesh_faceadr, model.mesh_facenum)].astype("f4"))


def _whole(pieces: Sequence[Part]) -> Part:
    return pieces[0] if len(pieces) == 1 else Part(pieces[0].name, concatenate(piece.mesh for piece in pieces))


def _span(parts: dict[int, list[Part]], geoms: Sequence[int]) -> float:
    return float(np.linalg.norm(extent(np.vstack([part.mesh.vertices for geom in geoms for part in parts[geom]]))))
