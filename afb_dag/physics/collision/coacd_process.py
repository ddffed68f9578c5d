"""The process that runs CoACD: MESH.npz HULLS.npz THRESHOLD PREPROCESS_MODE."""

import sys

import numpy as np


def main(given: str, made: str, threshold: str, preprocess_mode: str) -> None:
    import coacd  # Here, so that only the child process loads the library.

    with np.load(given) as stored:
        mesh = coacd.Mesh(stored["vertices"], stored["faces"])
    parts = coacd.run_coacd(mesh, threshold=float(threshold), preprocess_mode=preprocess_mode, seed=0)
    np.savez(made, *(points for points, _ in parts))


if __name__ == "__main__":
    main(*sys.argv[1:])
