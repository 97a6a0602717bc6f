"""Dialogue scripts: their format, and how a reply is checked against what a turn expects."""

import json
import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from convqa.errors import InputError
from convqa.geometry import Box
from convqa.reply import Explanation, Reply

MAX_BYTES = 1_000_000
# Rounding differs a little between CPUs, and a script should pass on all of them.
NUMBER_TOLERANCE = 0.05
BOX_IOU = 0.7
NULLS = ("", "~", "null")
ACTIONS = ("say", "answer", "point", "explain", "correct")


def _lower_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    lowered = {str(key).strip().lower(): item for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError(f"a key is given twice among {', '.join(map(str, value))}")
    return lowered


class _Strict(BaseModel, extra="forbid"):
    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return _lower_keys(value)


class Edit(_Strict):
    caption: str | None = None
    words: list[str] | str | None = None


class Turn(_Strict):
    say: str | None = None
    answer: str | None = None
    choices: list[str] | None = None  # for `answer`
    point: tuple[float, float] | None = None
    explain: Literal["last"] | None = None
    correct: Edit | None = None
    threshold: float | None = Field(None, ge=0, le=1)  # from this turn on
    asks: bool | None = None  # likewise
    expect: Annotated[dict[str, Any], BeforeValidator(lambda value: _lower_keys(value or {}))] = {}

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if sum(getattr(self, action) is not None for action in ACTIONS) != 1:
            raise ValueError(f"a turn needs exactly one of {', '.join(ACTIONS)}")
        kind = Explanation if self.explain else Reply
        for name, expected in self.expect.items():
            if name not in kind.model_fields:
                raise ValueError(
                    f"cannot expect '{name}'; the fields are {', '.join(kind.model_fields)}"
                )
            _options(kind, name, expected)
        return self

    @property
    def chosen(self) -> Box | None:
        """The region that what is said in this turn is expected to settle on."""
        kinds, boxes = (
            _options(Reply, name, self.expect.get(name, [])) for name in ("kind", "box")
        )
        is_settled = self.say is not None and kinds == ["answer"] and len(boxes) == 1
        return Box(*boxes[0]) if is_settled and boxes[0] else None

    def mismatches(self, result: Reply | Explanation) -> list[str]:
        return [
            f"{name}: expected {expected!r}, got {getattr(result, name)!r}"
            for name, expected in self.expect.items()
            if not any(
                _matches(name, option, getattr(result, name))
                for option in _options(type(result), name, expected)
            )
        ]


class Script(_Strict):
    format: int
    photo: str
    turns: list[Turn] = Field(min_length=1)

    @field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if number != 1:
            raise ValueError(f"this convqa reads format 1, not {number}")
        return number


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().rstrip(".").lower()


def _options(kind: type[BaseModel], name: str, expected: Any) -> list[Any]:
    """The values allowed, in the field's own type. A list that is no such value means any of it."""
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
    raise ValueError(f"{expected!r} is not a possible value of '{name}'")


def _matches(name: str, expected: Any, actual: Any) -> bool:
    if expected is None or actual is None:
        return expected is actual
    if name in ("box", "view"):
        return Box(*expected).iou(Box(*actual)) >= BOX_IOU
    if name in ("text", "caption"):
        return expected in _folded(actual)
    if name == "words":
        return set(expected) <= set(actual)
    if isinstance(actual, float):
        return bool(abs(expected - actual) <= NUMBER_TOLERANCE)
    return bool(expected == (_folded(actual) if isinstance(actual, str) else actual))


def expectation(result: Reply | Explanation) -> dict[str, Any]:
    """What is worth checking again: the kind of reply and its state, not its wording."""
    fields = {"kind", "asks", "answer", "box", "phrase", "reliable"}
    if isinstance(result, Reply) and result.source == "smolvlm":
        fields = {"kind", "source"}
    return result.model_dump(mode="json", include=fields, exclude_none=True)


def script_text(content: bytes) -> str:
    """Without what pasting brings: a Markdown fence, and tabs or no-break spaces as layout."""
    text = re.sub(r"(?m)^```\w*\s*?$", "", content.decode(json.detect_encoding(content)))
    return re.sub(
        r"(?m)^[-\t \xa0]+|:\xa0", lambda m: m[0].replace("\xa0", " ").expandtabs(2), text
    )


def read_script(content: bytes, name: str) -> Script:
    """Every value is read as text first, so `yes`, `no` and `2` stay those words."""
    if not content.strip():
        raise InputError(f"{name} is empty.")
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB for a script."
        )
    try:
        return Script.model_validate(YAML(typ="base").load(script_text(content)))
    except (YAMLError, RecursionError, UnicodeError) as error:
        raise InputError(f"{name} is not valid YAML in UTF-8 or UTF-16: {error}") from error
    except ValidationError as error:
        problems = (
            ", ".join(f"#{p + 1}" if isinstance(p, int) else p for p in each["loc"])
            + f": {each['msg']}"
            for each in error.errors()
        )
        raise InputError(f"{name}: " + "; ".join(problems).lstrip(": ")) from error
