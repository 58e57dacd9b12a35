"""The difference between two trees of JSON objects."""

from typing import Any, TypedDict, cast

type Tree = dict[str, Any]


class Patch(TypedDict, total=False):
    set: Tree
    within: dict[str, Patch]
    remove: list[str]


def difference(old: Tree, new: Tree) -> Patch:
    """
    >>> difference({"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"b": 1, "c": 4}})
    {'within': {'a': {'set': {'c': 4}}}, 'remove': ['d']}
    """
    changed = {key: value for key, value in new.items() if key not in old or old[key] != value}
    nested = [key for key, value in changed.items() if isinstance(value, dict) and isinstance(old.get(key), dict)]
    within = {key: difference(old[key], changed.pop(key)) for key in nested}
    parts = {"set": changed, "within": within, "remove": [key for key in old if key not in new]}
    return cast(Patch, {name: part for name, part in parts.items() if part})


def apply(tree: Tree, patch: Patch) -> None:
    tree.update(patch.get("set", {}))
    for key, inner in patch.get("within", {}).items():
        apply(tree[key], inner)
    for key in patch.get("remove", []):
        del tree[key]
