"""Finds the images of an item's surfaces, and gives them their place in the package."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from afb_dag.model.errors import InputError
from afb_dag.model.files import Files
from afb_dag.model.findings import Finding
from afb_dag.model.look import MapKind, Surface, Texture
from afb_dag.model.names import unique_identifiers
from afb_dag.physics.materials.textures_images import Picture, open_picture


class TextureShelf:
    """Gathers `files` for the package, with one copy of each image however many maps use it, and `findings`."""

    def __init__(self, source_files: Files) -> None:
        self._source_files = source_files
        self._pictures: dict[tuple[tuple[str, ...], bytes | None], Picture | None] = {}
        self._by_content: dict[bytes, Picture] = {}
        self._paths: dict[Picture, str] = {}
        self.files: dict[str, bytes] = {}
        self.findings: list[Finding] = []

    def resolve(self, surfaces: Sequence[Surface], mapped: set[int]) -> tuple[Surface, ...]:
        """The surfaces under unique names, with only the maps that can be shown, each named by its package path.

        `mapped` has the indices of the surfaces that some face with UVs uses.
        """
        names = unique_identifiers(surface.name[:60] or "material" for surface in surfaces)
        return tuple(
            self._resolve(replace(surface, name=name))
            if index in mapped
            else replace(surface, name=name).without_maps()
            for index, (surface, name) in enumerate(zip(surfaces, names, strict=True))
        )

    def mujoco_files(self, resolved: Sequence[Surface]) -> dict[str, bytes]:
        """Each surface's base-colour image, where the MJCF model expects it."""
        pictures = {path: picture for picture, path in self._paths.items()}
        return {
            f"mjcf/textures/{surface.name}.png": pictures[surface.maps["base_colour"].name].for_mujoco
            for surface in resolved
            if "base_colour" in surface.maps
        }

    def _resolve(self, surface: Surface) -> Surface:
        pictures = {kind: self._picture(texture, surface.name) for kind, texture in surface.maps.items()}
        maps: dict[MapKind, Texture] = {}
        for kind, texture in surface.maps.items():
            picture = pictures[kind]
            if picture is None:
                continue
            if texture.channels == "a" and not picture.has_alpha:
                # Without alpha, a colour image is opaque, and any other is a grey mask.
                if picture is pictures.get("base_colour"):
                    continue
                texture = replace(texture, channels="r")
            if texture.may_be_heights and not picture.holds_normals():
                message = f"The bump map {texture.name} holds heights and not normals, so it is left out."
                self.findings.append(
                    Finding("look_simplified", "info", message, "Bake a normal map.", place=surface.name)
                )
                continue
            maps[kind] = replace(texture, name=self._store(picture, texture.name), candidates=(), data=None)
        return replace(surface.without_maps(keep=maps), maps=maps)

    def _picture(self, texture: Texture, surface: str) -> Picture | None:
        key = (texture.candidates, texture.data)
        if key not in self._pictures:
            self._pictures[key] = None
            try:
                data = texture.data if texture.data is not None else self._find(texture)
                if data not in self._by_content:
                    self._by_content[data] = open_picture(data, texture.name)
                self._pictures[key] = self._by_content[data]
            except InputError as error:
                self.findings.append(replace(error.finding, severity="warning", place=surface))
        return self._pictures[key]

    def _find(self, texture: Texture) -> bytes:
        outside = []
        for candidate in texture.candidates:
            try:
                if path := self._source_files.find(candidate):
                    return path.read_bytes()
            except InputError as error:
                outside.append((candidate, error.finding.remedy))
        if outside:
            message = f"The texture {outside[0][0]} lies outside the library, so it is not copied into the package."
            raise InputError("texture_outside_library", message, outside[0][1])
        if not texture.candidates:
            message = f"The texture {texture.name} is not an image file, so it is left out."
            raise InputError("texture_unreadable", message, "Bake it into a PNG file.")
        raise InputError(
            "texture_missing",
            f"The texture {texture.name} was not found. From the source's folder, we looked for it at "
            f"{', '.join(texture.candidates)}.",
            "Put the image in one of those places, or correct its name in the source.",
        )

    def _store(self, picture: Picture, name: str) -> str:
        if picture not in self._paths:
            taken = (posixpath.splitext(posixpath.basename(path))[0] for path in self._paths.values())
            stem = unique_identifiers([posixpath.splitext(name)[0][:60].lower() or "image"], reserved=taken)[0].lower()
            self._paths[picture] = f"textures/{stem}{picture.suffix}"
            self.files[self._paths[picture]] = picture.data
        return self._paths[picture]
