"""What a turn expects of a field of its reply, and whether the reply meets it."""

import unicodedata
from dataclasses import dataclass
from math import inf, nan
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from convqa.geometry import Box
from convqa.reply import Explanation, Reply

# Rounding differs a little between CPUs, and a script should pass on all of them.
NUMBER_TOLERANCE = 0.05
BOX_IOU = 0.7
NULLS = ("", "~", "null")
CONDITIONS = ("is", "not", "min", "max")


@dataclass(frozen=True)
class Expectation:
    name: str
    allowed: list[Any] | None  # any one of these; `None` allows every value
    barred: list[Any]
    bounds: tuple[float, float] | None

    @classmethod
    def read(cls, kind: type[BaseModel], name: str, written: Any) -> "Expectation":
        """From a value as a script has it. Raises `ValueError` if no reply could meet it."""
        if name not in kind.model_fields:
            fields = ", ".join(kind.model_fields)
            raise ValueError(f"cannot expect '{name}'; the fields are {fields}")
        conditions = lower_keys(written) if isinstance(written, dict) else {}
        if not conditions.keys() & CONDITIONS:
            conditions = {"is": written}
        if unknown := conditions.keys() - CONDITIONS:
            raise ValueError(f"'{min(unknown)}' in '{name}' is none of {', '.join(CONDITIONS)}")
        allowed = _options(kind, name, conditions["is"]) if "is" in conditions else None
        barred = _options(kind, name, conditions["not"]) if "not" in conditions else []
        if name == "words":  # a listed word is barred alone, and not only with the others
            barred = [(word,) for words in barred for word in words]
        return cls(name, allowed, barred, _bounds(kind, name, conditions))

    def is_met(self, actual: Any) -> bool:
        def is_among(options: list[Any]) -> bool:
            return any(_matches(self.name, option, actual) for option in options)

        return (
            (self.allowed is None or is_among(self.allowed))
            and not is_among(self.barred)
            and (self.bounds is None or self.bounds[0] <= _number(actual) <= self.bounds[1])
        )


def expected_of(result: Reply | Explanation) -> dict[str, Any]:
    """What is worth checking again: the kind of reply and its state, not its wording."""
    fields = {"kind", "reason", "asks", "answer", "box", "phrase", "reliable"}
    if isinstance(result, Reply) and result.source == "smolvlm" and result.confidence is None:
        fields = {"kind", "source"}
    return result.model_dump(mode="json", include=fields, exclude_none=True)


def lower_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    lowered = {str(key).strip().lower(): item for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError(f"a key is given twice among {', '.join(map(str, value))}")
    return lowered


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().rstrip(".").lower()


def _number(value: Any) -> float:
    """NaN, which is within no bounds, for what is not a number."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return nan


def _bounds(
    kind: type[BaseModel], name: str, conditions: dict[str, Any]
) -> tuple[float, float] | None:
    if not conditions.keys() & {"min", "max"}:
        return None
    if name != "answer" and kind.model_fields[name].annotation not in (float, float | None):
        raise ValueError(f"'{name}' is not a number, so it has no min or max")
    low, high = _number(conditions.get("min", -inf)), _number(conditions.get("max", inf))
    if not low <= high:
        raise ValueError(f"min and max of '{name}' must be numbers such as 0.5, min the smaller")
    return low, high


def _options(kind: type[BaseModel], name: str, expected: Any) -> list[Any]:
    """The values meant, in the field's own type. A list that is no such value means any of it."""
    annotation: Any = kind.model_fields[name].annotation
    adapter: TypeAdapter[Any] = TypeAdapter(annotation)

    def typed(value: Any) -> Any:
        if isinstance(value, str):
            value = None if _folded(value) in NULLS else _folded(value)
        return adapter.validate_python(value)

    for values in ([expected], expected if isinstance(expected, list) else [[expected]]):
        try:
            return [typed(value) for value in values]
        except ValidationError:
            continue
    hint = f"; the conditions are {', '.join(CONDITIONS)}" if isinstance(expected, dict) else ""
    raise ValueError(f"{expected!r} is not a possible value of '{name}'{hint}")


def _matches(name: str, expected: Any, actual: Any) -> bool:
    if expected is None or actual is None:
        return expected is actual
    if name in ("box", "view"):
        return Box(*expected).iou(Box(*actual)) >= BOX_IOU
    if name == "boxes":
        pairs = zip(expected, actual, strict=False)
        return len(expected) == len(actual) and all(_matches("box", *pair) for pair in pairs)
    if name in ("text", "caption"):
        return expected in _folded(actual)
    if name == "words":
        return set(map(_folded, expected)) <= set(map(_folded, actual))
    if isinstance(actual, float):
        return bool(abs(expected - actual) <= NUMBER_TOLERANCE)
    return bool(expected == (_folded(actual) if isinstance(actual, str) else actual))
