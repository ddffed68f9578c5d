from afb_dag.library.mates import partners
from tests.libraries import add_box, items_of


def test_sockets_are_settled_first_and_no_two_items_wait_for_each_other(tmp_path):
    sockets = {"a": "[{with: z}, {with: a}]", "z": "[{with: y}]", "y": "[{with: z}]", "alone": "[]"}
    for name, mates in sockets.items():
        add_box(tmp_path, name, f"mates: {mates}")
    items = items_of(tmp_path)

    def names(role):
        return {name: "".join(other.name for other in partners(item, role)) for name, item in items.items()}

    assert names("sockets") == {"a": "az", "y": "z", "z": "y", "alone": ""}
    assert names("plugs") == {"a": "a", "y": "z", "z": "ay", "alone": ""}
    assert names("settled") == {"a": "z", "y": "", "z": "y", "alone": ""}
