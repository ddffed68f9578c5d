"""The file name endings of sources, in lower case. This module imports nothing, so discovery can afford it."""

MESH_SUFFIXES = (".obj", ".stl", ".ply", ".off", ".gltf", ".glb", ".3mf", ".dae", ".step", ".stp")
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
MODEL_SUFFIXES = (".urdf", ".xacro", ".sdf", ".xml", ".mjcf")
SUFFIXES = (*MESH_SUFFIXES, *USD_SUFFIXES, *MODEL_SUFFIXES)

UNSUPPORTED = {
    suffix: advice
    for suffixes, advice in {
        ".fbx .blend .3ds .max .ma .mb .c4d .skp .abc .x3d .wrl .lwo": "Export it as GLB or USD.",
        ".sldprt .sldasm .ipt .iam .f3d .fcstd .catpart .x_t .3dm .iges .igs": "Export it as STEP.",
        ".amf .scad": "Export it as 3MF or STL.",
        ".pcd .xyz .e57 .las .laz": "It is a point cloud: reconstruct a surface from it, and export that as PLY.",
    }.items()
    for suffix in suffixes.split()
}
"""3D formats that are not read, each with what to do instead."""
