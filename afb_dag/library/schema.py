"""The JSON Schemas of the manifests."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.library import LibraryManifest


class _Generator(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """A value that is converted before it is checked has short forms, such as `-x` for an axis."""
        full = super().function_before_schema(schema)
        return (
            full if {"enum", "properties"} & full.keys() else {"anyOf": [full, {"type": ["string", "number", "array"]}]}
        )


def schema_text(manifest: str) -> str:
    """For `item` or `library`."""
    model = ItemManifest if manifest == "item" else LibraryManifest
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | model.model_json_schema(
        schema_generator=_Generator
    )
    return json.dumps(schema, indent=1) + "\n"
