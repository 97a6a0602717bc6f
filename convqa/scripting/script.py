"""Dialogue scripts: their format, and reading one."""

import io
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from convqa.errors import InputError
from convqa.geometry import Box
from convqa.reply import Explanation, Reply
from convqa.scripting.expectations import Expectation, lower_keys
from convqa.scripting.files import failing_to

MAX_BYTES = 1_000_000
MAX_TURNS = 500  # a chat's own limit, which cannot be imported without the models' libraries
SUFFIXES = (".yaml", ".yml")
ACTIONS = ("say", "answer", "point", "explain", "correct")


class _Strict(BaseModel, extra="forbid"):
    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return lower_keys(value)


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
    expect: Annotated[dict[str, Any], BeforeValidator(lambda value: lower_keys(value or {}))] = {}

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if sum(getattr(self, action) is not None for action in ACTIONS) != 1:
            raise ValueError(f"a turn needs exactly one of {', '.join(ACTIONS)}")
        self._expectations()
        return self

    @property
    def action(self) -> dict[str, Any]:
        return self.model_dump(include={*ACTIONS, "choices"}, exclude_none=True)

    @property
    def chosen(self) -> Box | None:
        """The region that what is said in this turn is expected to settle on."""
        allowed = {each.name: each.allowed for each in self._expectations()}
        boxes = allowed.get("box") or []
        is_settled = self.say is not None and allowed.get("kind") == ["answer"] and len(boxes) == 1
        return Box(*boxes[0]) if is_settled and boxes[0] else None

    def unmet(self, result: Reply | Explanation) -> list[str]:
        """The fields of `result` that are not as expected."""
        expected = self._expectations()
        return [each.name for each in expected if not each.is_met(getattr(result, each.name))]

    def mismatches(self, result: Reply | Explanation) -> list[str]:
        return [
            f"{name}: expected {self.expect[name]!r}, got {getattr(result, name)!r}"
            for name in self.unmet(result)
        ]

    def _expectations(self) -> list[Expectation]:
        kind = Explanation if self.explain else Reply
        return [Expectation.read(kind, name, written) for name, written in self.expect.items()]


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

    @field_validator("photo")
    @classmethod
    def _on_any_system(cls, path: str) -> str:
        return path.strip().replace("\\", "/")

    @field_validator("turns")
    @classmethod
    def _fit_in_a_chat(cls, turns: list[Turn]) -> list[Turn]:
        if (count := sum(not turn.explain for turn in turns)) > MAX_TURNS:
            raise ValueError(f"{count} turns are past a chat's limit of {MAX_TURNS}")
        return turns


def script_content(path: Path) -> bytes:
    with failing_to(f"open the script {path}"), path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def script_text(content: bytes) -> str:
    """Without what pasting brings: a Markdown fence, and tabs or no-break spaces as layout."""
    text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    text = re.sub(r"(?m)^```\w*\s*?$", "", text)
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
            + f": {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise InputError(f"{name}: " + "; ".join(problems).lstrip(": ")) from error
