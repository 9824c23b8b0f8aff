#!/usr/bin/env python3
"""Holds the request snapshots against the request types of the vendors' own SDKs. Nothing is sent.

    pip install -r scripts/requirements.txt
    scripts/check-requests.py [SNAPSHOT...]

A field that an SDK does not know is an error, unless it is listed in `EXTENSIONS`.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from types import UnionType
from typing import Any, Literal, NotRequired, Required, Union, get_args, get_origin

from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from ollama._types import ChatRequest, Message, Options
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, ConfigDict, ValidationError, alias_generators
from typing_extensions import get_type_hints, is_typeddict

SNAPSHOTS = Path(__file__).parents[1] / "crates/providers/tests/providers/snapshots"

# What a snapshot may send beyond the SDK's types, and who reads it.
EXTENSIONS = {
    "chat_history": {"reasoning_content"},  # vLLM, llama.cpp, DeepSeek
    "chat_openrouter": {"reasoning", "cache_control"},
    "chat_zai": {"thinking", "tool_stream"},
    "ollama_history": {"truncate", "shift"},  # the server, though not its Python client
    "ollama_settings": {"truncate", "shift"},
}


class GeminiRequest(BaseModel):
    """The SDK has a type for each field of this body, but none for the whole."""

    model_config = ConfigDict(extra="forbid", alias_generator=alias_generators.to_camel)

    contents: list[gemini.Content]
    system_instruction: gemini.Content | None = None
    tools: list[gemini.Tool] | None = None
    tool_config: gemini.ToolConfig | None = None
    generation_config: gemini.GenerationConfig | None = None


class OllamaMessage(Message):
    """As it is sent: the client turns each image into base64."""

    images: Sequence[str] | None = None  # type: ignore[assignment]


class OllamaRequest(ChatRequest):
    """The client's own type also lets any mapping through, which would check nothing."""

    messages: Sequence[OllamaMessage]
    options: Options


REQUEST_TYPES: dict[str, Any] = {
    "chat": CompletionCreateParamsStreaming,
    "responses": ResponseCreateParamsStreaming,
    "anthropic": MessageCreateParamsStreaming,
    "gemini": GeminiRequest,
    "ollama": OllamaRequest,
}


def mismatches(value: object, expected: Any, path: str) -> list[str]:
    """Checks a value against a `TypedDict` annotation. Pydantic would check `Iterable` fields only lazily."""
    origin, arguments = get_origin(expected), get_args(expected)
    if expected in (Any, object):
        return []
    if origin in (Required, NotRequired) or hasattr(expected, "__metadata__"):
        return mismatches(value, arguments[0], path)
    if origin in (Union, UnionType):
        branches = [mismatches(value, branch, path) for branch in arguments]
        return min(branches, key=distance) if all(branches) else []
    if is_typeddict(expected) and isinstance(value, dict):
        return list(field_mismatches(value, expected, path))
    if isinstance(origin, type) and issubclass(origin, Mapping):
        if isinstance(value, dict):
            return [
                line
                for key in value
                for line in mismatches(value[key], arguments[1], f"{path}/{key}")
            ]
    elif (
        isinstance(origin, type)
        and hasattr(origin, "__iter__")
        and isinstance(value, list)
    ):
        return [
            line
            for n, item in enumerate(value)
            for line in mismatches(item, arguments[0], f"{path}/{n}")
        ]
    fits = value in arguments if origin is Literal else type(value) is expected
    return [] if fits else [f"{path}: {json.dumps(value)[:60]} is not {expected}"]


def distance(problems: list[str]) -> tuple[int, int]:
    """Ranks the branches of a union, to report the one that was meant: the deepest, then the nearest."""
    return -min(problem.split(":")[0].count("/") for problem in problems), len(problems)


def field_mismatches(
    value: dict[str, object], expected: Any, path: str
) -> Iterator[str]:
    fields = get_type_hints(expected, include_extras=True)
    yield from (
        f"{path}/{name}: unknown field" for name in value.keys() - fields.keys()
    )
    for name, annotation in fields.items():
        origin: object = get_origin(annotation)
        if name in value:
            yield from mismatches(value[name], annotation, f"{path}/{name}")
        elif origin is Required:
            yield f"{path}/{name}: missing"


def ignored_fields(value: object, parsed: object, path: str) -> Iterator[str]:
    """The fields that a lenient Pydantic model dropped without a word."""
    if isinstance(value, dict) and isinstance(parsed, dict):
        yield from (
            f"{path}/{name}: unknown field" for name in value.keys() - parsed.keys()
        )
        for name in value.keys() & parsed.keys():
            yield from ignored_fields(value[name], parsed[name], f"{path}/{name}")
    elif isinstance(value, list) and isinstance(parsed, list):
        for n, (item, parsed_item) in enumerate(zip(value, parsed, strict=True)):
            yield from ignored_fields(item, parsed_item, f"{path}/{n}")


def without(value: object, names: Iterable[str]) -> object:
    if isinstance(value, dict):
        return {
            name: without(inner, names)
            for name, inner in value.items()
            if name not in names
        }
    return (
        [without(item, names) for item in value] if isinstance(value, list) else value
    )


def check(snapshot: Path) -> list[str]:
    text = snapshot.read_text(encoding="utf-8")
    body = without(
        json.loads(text[text.index("\n{") :]), EXTENSIONS.get(snapshot.stem, ())
    )
    expected = REQUEST_TYPES[snapshot.stem.split("_")[0]]
    if is_typeddict(expected):
        return mismatches(body, expected, "")
    try:
        parsed = expected.model_validate_json(json.dumps(body))
    except ValidationError as error:
        return [
            f"/{'/'.join(map(str, found['loc']))}: {found['msg']}"
            for found in error.errors()
        ]
    return list(ignored_fields(body, parsed.model_dump(by_alias=True), ""))


def main() -> int:
    print(
        ", ".join(
            f"{name} {version(name)}"
            for name in ("openai", "anthropic", "google-genai", "ollama")
        )
    )
    snapshots = [Path(name) for name in sys.argv[1:]] or sorted(
        SNAPSHOTS.glob("*.snap")
    )
    results = {snapshot.stem: check(snapshot) for snapshot in snapshots}
    for name, problems in results.items():
        print(f"{'FAIL' if problems else 'ok  '} {name}", *problems, sep="\n     ")
    return 0 if results and not any(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
