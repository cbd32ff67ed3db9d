"""Works out operations on text, lists and dicts, within fixed bounds on size."""

from __future__ import annotations

import ast
import re

from arguments import Act, Relation
from values import (
    MAX_ITEMS,
    MAX_TEXT,
    MORE,
    UNKNOWN,
    Call,
    Unknown,
    constants,
    is_constant,
    item_of,
    merge,
    merge_all,
    record,
    text_of,
    traces_of,
)

SAFE_TEXT_METHODS = {
    *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "split", "splitlines"),
    *("startswith", "endswith", "removeprefix", "removesuffix", "replace"),
}


def concatenate(pieces: list[object]) -> object:
    """Joined text. It is a path under or after an argument only if it starts with that argument."""
    pieces = [piece for piece in pieces[:MAX_ITEMS] if piece != ""]
    text = "".join(text_of(piece) for piece in pieces)
    if len(text) > MAX_TEXT:
        return UNKNOWN
    if all(is_constant(piece) or constants(piece) is not None for piece in pieces):
        return text
    if len(pieces) == 1:
        return Unknown(traces_of(pieces[0]), text)
    for before, piece in zip(pieces, pieces[1:]):
        if text_of(before).endswith("/"):
            record(piece, Act.IN_ADDRESS if "://" in text else Act.AS_NAME, "/")
    goes_inside = text_of(pieces[1]).startswith(("/", "\\"))
    traces = set()
    for argument, relation in traces_of(pieces[0]):
        if relation is Relation.SAME:
            traces.add((argument, Relation.INSIDE if goes_inside else Relation.EXTENDED))
        else:
            traces.add((argument, Relation.BESIDE if relation is Relation.PARENT else relation))
    return Unknown(frozenset(traces), text)


def binary(operator: ast.operator, left: object, right: object) -> object:
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        if max(abs(left), abs(right)) > 1 << 40:
            return UNKNOWN
        results = {ast.Add: left + right, ast.Sub: left - right, ast.Mult: left * right}
        return next((result for kind, result in results.items() if isinstance(operator, kind)), UNKNOWN)
    if isinstance(operator, ast.Add):
        if isinstance(left, list) or isinstance(right, list):
            items = [item for side in (left, right) for item in spread(side)]
            return items if len(items) <= MAX_ITEMS else UNKNOWN
        return concatenate([left, right])
    if isinstance(operator, ast.Div):
        return concatenate([left, "/", right])
    if isinstance(operator, ast.Mod) and isinstance(left, str):
        return _fill(left, r"%[sd]", Call(right if isinstance(right, list) else [right]))
    return UNKNOWN


def spread(value: object) -> list[object]:
    """The items that `*value` stands for."""
    return list(value)[:MAX_ITEMS] if isinstance(value, (list, dict)) else [item_of(value), MORE]


def _fill(template: str, placeholder: str, call: Call) -> object:
    pieces: list[object] = []
    for index, part in enumerate(re.split(f"({placeholder})", template)):
        key = part.strip("{}")
        position = int(key) if re.fullmatch("[0-9]", key) else index // 2
        value = call.keywords.get(key, call.get(position))
        pieces.append(part if index % 2 == 0 else UNKNOWN if value is None else value)
    return concatenate(pieces)


def note_keywords(value: object, compared_with: object) -> None:
    texts = {word for word in constants(compared_with) or [compared_with] if isinstance(word, str)}
    if texts - {"", "-", ".", "-h", "--help"}:
        record(value, Act.AS_KEYWORD, "a comparison")


def compare(operator: ast.cmpop, left: object, right: object) -> object:
    note_keywords(left, right)
    if isinstance(operator, (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)) and is_constant(left) and is_constant(right):
        return (left == right) == isinstance(operator, (ast.Eq, ast.Is))
    items = constants(right)
    if isinstance(operator, (ast.In, ast.NotIn)) and is_constant(left) and items:
        return (left in items) == isinstance(operator, ast.In)
    return UNKNOWN


def subscript(container: object, key: object) -> object:
    if isinstance(container, dict):
        if is_constant(key) and key in container:
            return container[key]
        return merge(merge_all(container.values()), UNKNOWN)
    if isinstance(container, list):
        is_exact = not any(item is MORE for item in container)
        if isinstance(key, slice):
            return container[key] if is_exact else container
        if is_exact and isinstance(key, int) and -len(container) <= key < len(container):
            return container[key]
        return merge(item_of(container), UNKNOWN)
    if isinstance(container, str) and isinstance(key, slice):
        return container[key]
    # A part of one path is no longer that path.
    return Unknown(frozenset(trace for trace in traces_of(container) if trace[0].is_list or trace[1] != Relation.SAME))


def store(container: dict[object, object], key: object, value: object, is_certain: bool) -> None:
    key = key if is_constant(key) and len(container) < MAX_ITEMS else MORE
    container[key] = value if is_certain and key is not MORE else merge(container.get(key, UNKNOWN), value)


def text_method(text: str, name: str, call: Call) -> object:
    if name == "format":
        return _fill(text, r"\{[^{}]*\}", call)
    if name == "join":
        return concatenate([piece for item in spread(call.get(0)) for piece in (text, item)][1:])
    is_plain = all(isinstance(value, str) and len(value) < 100 for value in call.positional) and not call.keywords
    if name not in SAFE_TEXT_METHODS or not is_plain or len(text) > MAX_TEXT:
        return UNKNOWN
    try:
        return getattr(text, name)(*call.positional)
    except (TypeError, ValueError):
        return UNKNOWN


def list_method(items: list[object], name: str, call: Call, is_certain: bool) -> object:
    if name == "copy":
        return list(items)
    item = item_of(items) if name == "pop" else UNKNOWN
    if len(items) < MAX_ITEMS and name in ("append", "add", "insert", "extend", "update"):
        items.extend(spread(call.get(0)) if name in ("extend", "update") else call.positional[-1:])
    is_exact = is_certain and name in ("append", "extend") and len(items) < MAX_ITEMS
    if not is_exact and name not in ("index", "count", "sort") and not any(item is MORE for item in items):
        items.append(MORE)
    return merge(item, UNKNOWN)


def dict_method(entries: dict[object, object], name: str, call: Call, is_certain: bool) -> object:
    key = call.get(0)
    if name in ("get", "pop"):
        is_absent = is_constant(key) and key not in entries and MORE not in entries
        value = call.get(1) if is_absent else subscript(entries, key)
        if name == "pop" and is_certain and is_constant(key):
            entries.pop(key, None)
        return value
    if name == "update":
        for key, value in [*as_dict(call.get(0) or {}).items(), *call.keywords.items()]:
            store(entries, key, value, is_certain)
    elif name == "setdefault":
        store(entries, key, call.get(1), is_certain=False)
    views = {
        "keys": list(entries),
        "values": list(entries.values()),
        "items": [[key, value] for key, value in entries.items()],
        "copy": dict(entries),
    }
    return views.get(name, UNKNOWN)


def as_dict(value: object) -> dict[object, object]:
    return dict(value) if isinstance(value, dict) else {MORE: UNKNOWN}


def builtin(name: str, call: Call) -> object:
    """The result of a function that only rearranges its arguments, or None for any other."""
    first = call.get(0)
    if name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "tqdm.tqdm"):
        items = constants(first)
        if name == "sorted" and items and all(isinstance(item, str) for item in items):
            return sorted(items, key=str)
        return list(first) if isinstance(first, (list, dict)) else first if call.positional else []
    if name == "dict":
        return dict([*as_dict(first or {}).items(), *call.keywords.items()])
    if name == "enumerate":
        return [[UNKNOWN, item] for item in spread(first)]
    if name == "zip":
        return [list(row) for row in zip(*map(spread, call.positional))] or UNKNOWN
    if name == "next":
        return merge(item_of(first), UNKNOWN)
    if name == "range":
        bounds = [bound for bound in call.positional if isinstance(bound, int) and abs(bound) <= 32]
        return list(range(*bounds)) if len(bounds) == len(call.positional) in (1, 2) else UNKNOWN
    if name in ("str", "textwrap.dedent", "inspect.cleandoc", "gettext.gettext"):
        return concatenate([first])
    return None
