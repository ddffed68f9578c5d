"""Pictures of meshes, drawn without a GPU."""
