"""How closely hinges are recovered from generated scans with 0.3 mm of noise, different vertices and a hole.

python -m benchmarks.joint_motion
"""

import time

import numpy as np

from tests.physics.articulation.test_from_motion import PARTS, errors, scanned_hinge

CASES = 10

if __name__ == "__main__":
    for number, part in enumerate(PARTS):
        started = time.process_time()
        worst = np.max([errors(*scanned_hinge(part, 100 * (number + 1) + case)[:3]) for case in range(CASES)], axis=0)
        each_s = (time.process_time() - started) / CASES
        print(
            f"{part}: at worst {worst[0]:.3f} degrees and {worst[1]:.3f} mm in {CASES} cases, {each_s:.1f} CPU s each"
        )
