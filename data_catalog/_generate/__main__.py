"""Writes the example library again: `python -m data_catalog._generate`."""

from pathlib import Path

from afb_dag.approval.keys import public_line
from data_catalog._generate import joints, masses, mates, packages, rigid, tasks
from data_catalog._generate.saving import EXAMPLE_KEY, EXAMPLE_REVIEWER

LIBRARY = f"""\
# The example library. Every shape is drawn by the scripts in _generate/, and every measurement is made up.
ignore: [_generate]
reviewers:
  - name: {EXAMPLE_REVIEWER}
    key: {public_line(EXAMPLE_KEY)}
"""

root = Path(__file__).parents[1]
(root / "library.yaml").write_text(LIBRARY)
for examples in (rigid, joints, masses, packages, tasks, mates):
    examples.write(root)
