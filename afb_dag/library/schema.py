"""The JSON Schemas of the manifests."""

import json

from afb_dag.model.settings.item import ItemManifest
from afb_dag.model.settings.library import LibraryManifest


def schema_text(manifest: str) -> str:
    """For `item` or `library`."""
    model = ItemManifest if manifest == "item" else LibraryManifest
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | model.model_json_schema()
    return json.dumps(schema, indent=1) + "\n"
