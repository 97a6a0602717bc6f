"""Writing replies into a script as its expectations.

The text is edited in place, where the parser found each value. Loading and dumping it would lay
the whole file out anew, and lose the comments on what is replaced.
"""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode

from convqa.errors import InputError
from convqa.reply import Explanation, Reply
from convqa.scripting.expectations import expected_of
from convqa.scripting.files import replace_file
from convqa.scripting.script import Turn, read_script, script_content, script_text

DIGITS = 2  # of a recorded number; the tolerance of a check is wider

Replied = tuple[Turn, Reply | Explanation]


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def record(path: Path, replied: Sequence[Replied]) -> str:
    """Make every turn expect its reply, and give the diff. What already holds is left alone."""
    content = script_content(path)
    if read_script(content, str(path)).turns != [turn for turn, _ in replied]:
        raise InputError(f"{path} was edited while it played, so nothing was recorded.")
    encoding = json.detect_encoding(content)
    before = content.decode(encoding)
    after = _recorded(script_text(content), replied)
    if after is None:
        return ""
    after = after.replace("\n", line_end[0]) if (line_end := re.search("\r\n?", before)) else after
    if not _is_faithful(after.encode(encoding), replied):
        raise InputError(
            f"Cannot record into {path}, so it is as it was. If turns share an expectation "
            "through a YAML anchor, write it out for each."
        )
    replace_file(path, after.encode(encoding))
    lines = unified_diff(before.splitlines(), after.splitlines(), str(path), str(path), lineterm="")
    return "\n".join(lines)


def _recorded(text: str, replied: Sequence[Replied]) -> str | None:
    """`None` if no turn needs a change."""
    nodes = _entries(YAML(typ="base", pure=True).compose(text))["turns"][1].value
    splices = set[Splice]()  # turns that share a node through an anchor give the same splice
    for node, (turn, result) in zip(nodes, replied, strict=True):
        if not turn.expect:
            splices.update(_set(text, node, {"expect": expected_of(result)}))
        elif unmet := turn.unmet(result):
            came = result.model_dump(mode="json", exclude_none=True)
            changes = {name: came.get(name) for name in unmet}
            changes |= {k: v for k, v in expected_of(result).items() if k not in turn.expect}
            rounded = {
                k: round(v, DIGITS) if isinstance(v, float) else v for k, v in changes.items()
            }
            splices.update(_set(text, _entries(node)["expect"][1], rounded))
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return text if splices else None


def _is_faithful(content: bytes, replied: Sequence[Replied]) -> bool:
    """Whether the new script does the same, passes, and keeps every expectation that held."""
    try:
        turns = read_script(content, "").turns
    except InputError:
        return False
    return len(turns) == len(replied) and all(
        new.action == old.action
        and (new.threshold, new.asks) == (old.threshold, old.asks)
        and new.expect
        and not new.unmet(result)
        and all(new.expect.get(k) == old.expect[k] for k in old.expect.keys() - old.unmet(result))
        for new, (old, result) in zip(turns, replied, strict=True)
    )


def _entries(mapping: Node) -> dict[str, tuple[Node, Node]]:
    return {key.value.strip().lower(): (key, value) for key, value in mapping.value}


def _set(text: str, mapping: Node, values: dict[str, Any]) -> Iterator[Splice]:
    """Replaces the values whose keys `mapping` has, and adds the rest."""
    assert isinstance(mapping, MappingNode)
    entries, first = _entries(mapping), mapping.value[0][0]
    indent = "\n" + " " * first.start_mark.column
    for name in values.keys() & entries.keys():
        key, value = entries[name]
        start, end = key.start_mark.index, _entry_end(text, key, value)
        # A comment from within the old value moves above its key.
        comments = "".join(each + indent for each in _comments(text, key, value))
        space = " " if comments and text[start - 1] in "{," else ""
        written = text[start : key.end_mark.index]
        yield Splice(start, end, f"{space}{comments}{written}: {_flow(values[name])}")
    if added := [
        f"{name}: {_flow(value)}" for name, value in values.items() if name not in entries
    ]:
        end = _entry_end(text, *mapping.value[-1])
        if not mapping.flow_style:  # after the line's comment
            end += len(text[end:].partition("\n")[0])
        separator = ", " if mapping.flow_style else indent
        new, start = "".join(separator + each for each in added), mapping.start_mark.index
        if mapping.flow_style and start == first.start_mark.index:  # `[say: hi]` has no braces
            yield Splice(start, start, "{")
            new += "}"
        yield Splice(end, end, new)


def _entry_end(text: str, key: Node, value: Node) -> int:
    """The parser's end marks run on over the comments and blank lines after a value."""
    if value.start_mark.index < key.start_mark.index or _is_empty(value):  # an alias, or nothing
        rest = re.match(r"\s*(:(\s*\*[^\s,}]+)?)?", text[key.end_mark.index :])
        return int(key.end_mark.index + (rest.end() if rest else 0))
    while isinstance(value, CollectionNode) and not value.flow_style:
        if isinstance(value, MappingNode):
            return _entry_end(text, *value.value[-1])
        value = value.value[-1]
    return len(text[: value.end_mark.index].rstrip())


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.value and not node.style


def _comments(text: str, key: Node, value: Node) -> list[str]:
    layout = list(text[: _entry_end(text, key, value)])
    for scalar in _scalars(value):
        start, end = scalar.start_mark.index, scalar.end_mark.index
        if scalar.style in ("|", ">"):  # its first line can hold a comment
            start += len(text[start:].partition("\n")[0]) + 1
        layout[start:end] = " " * len(layout[start:end])
    return [each.rstrip() for each in re.findall("#.*", "".join(layout[key.end_mark.index :]))]


def _scalars(node: Node) -> Iterator[ScalarNode]:
    if isinstance(node, ScalarNode):
        yield node
    else:
        for item in node.value:
            yield from _scalars(item[1] if isinstance(node, MappingNode) else item)


def _flow(value: Any) -> str:
    """YAML on one line. What is not plain words is written as JSON, which YAML includes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and re.fullmatch(r"\w+([ '-]\w+)*", value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in quoted)
