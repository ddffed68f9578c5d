"""Takes items that have left the library out of the output folder."""

from collections.abc import Iterable

from afb_dag.engine.disk import locked
from afb_dag.engine.layout import OutputLayout
from afb_dag.engine.publish import withdraw
from afb_dag.engine.state import forget_state


def remove_items(layout: OutputLayout, names: Iterable[str]) -> None:
    for name in names:
        with locked(layout.item_lock(name)):
            withdraw(layout, name)
            forget_state(layout, name)
