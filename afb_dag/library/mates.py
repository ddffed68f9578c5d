"""Which items of a library mate with which."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from afb_dag.library.items import Item
from afb_dag.model.digests import digest
from afb_dag.model.findings import Finding
from afb_dag.model.names import suggestion


def with_mates(items: dict[str, Item]) -> dict[str, Item]:
    """Each item with all that mates join it to, however indirectly, since any of them can shape its collider."""
    items = {name: _checked(item, items) for name, item in items.items()}
    neighbours: dict[str, set[str]] = {}
    for name, item in items.items():
        for other in _sockets(item):
            if not item.problem and not items[other].problem:
                neighbours.setdefault(name, set()).add(other)
                neighbours.setdefault(other, set()).add(name)
    items |= {name: replace(items[name], settings=items[name].settings | {"mated_name": name}) for name in neighbours}
    joined = dict(items)
    for name in neighbours:
        if not joined[name].mated:
            group = tuple(items[member] for member in sorted(_reached(name, neighbours.__getitem__)))
            checksum = digest([member.checksum for member in group])
            joined |= {one.name: replace(one, mated=group, checksum=digest(one.checksum, checksum)) for one in group}
    return joined


def partners(item: Item, role: str) -> list[Item]:
    """Its `sockets`, its `plugs`, or those of both whose colliders are `settled` before its own.

    A socket is settled before its plug. Among items that go into each other, the names decide.
    """
    if not item.mated:
        return []
    group = {other.name: other for other in item.mated}
    sockets = set(_sockets(item)) & group.keys()
    plugs = {name for name, other in group.items() if item.name in _sockets(other)}

    def rank(name: str) -> tuple[int, str]:
        return len(_reached(name, lambda one: group.keys() & _sockets(group[one]))), name

    settled = {name for name in sockets | plugs if rank(name) < rank(item.name)}
    names = {"sockets": sockets, "plugs": plugs, "settled": settled}[role]
    return [replace(group[name], mated=item.mated) for name in sorted(names)]


def _sockets(item: Item) -> list[str]:
    return [mate["with"] for mate in item.settings.get("mates", ())]


def _checked(item: Item, items: Mapping[str, Item]) -> Item:
    for name in _sockets(item):
        if name not in items:
            message = f"`mates` names the item `{name}`, which is not in the library."
            problem = Finding("mate_unusable", "error", message, suggestion(name, items))
            return replace(
                item, checksum=digest(vars(problem)), settings=item.settings | {"mates": []}, problem=problem
            )
    return item


def _reached(start: str, onward: Callable[[str], Iterable[str]]) -> set[str]:
    reached = {start}
    pending = [start]
    while pending:
        new = set(onward(pending.pop())) - reached
        reached |= new
        pending += new
    return reached
