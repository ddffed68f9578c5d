"""The size of an item's package against that of its source's meshes.

python benchmarks/package_size.py SOURCE_FOLDER PACKAGE
"""

import sys
from collections import Counter
from pathlib import Path

MESHES = (".stl", ".obj", ".dae", ".glb", ".ply")

if __name__ == "__main__":
    source, package = map(Path, sys.argv[1:])
    source_mb = sum(path.stat().st_size for path in source.rglob("*") if path.suffix.lower() in MESHES) / 1e6
    sizes_mb = Counter[str]()
    for path in filter(Path.is_file, package.rglob("*")):
        sizes_mb[path.relative_to(package).parts[0]] += path.stat().st_size / 1e6
    print(", ".join(f"{name} {size:.1f}" for name, size in sizes_mb.most_common(4)))
    total_mb = sum(sizes_mb.values())
    print(f"{total_mb:.1f} MB from {source_mb:.1f} MB: {total_mb / source_mb:.2f} times (target: at most 2)")
