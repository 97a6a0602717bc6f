"""/v1 against OpenAI's reference, through its own client."""

from functools import partial

import httpx
import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from convqa import ModelError, Reply

QUESTION = "What color is the cup?"


@pytest.fixture
def create(client, user, cups):
    return partial(client.chat.completions.create, model="convqa", messages=[user(QUESTION, cups)])


def streamed(chunks, index=0):
    choices = (choice for chunk in chunks for choice in chunk.choices if choice.index == index)
    return "".join(choice.delta.content or "" for choice in choices)


def test_models_are_listed_and_retrieved(client, create):
    listed = client.models.list().data
    assert [model.id for model in listed] == ["convqa", "convqa-direct"]
    assert [client.models.retrieve(model.id) for model in listed] == listed
    for call in (client.models.retrieve, lambda name: create(model=name)):
        with pytest.raises(openai.NotFoundError, match="convqa-direct") as refused:
            call("gpt-4o")
        assert refused.value.code == "model_not_found"
    with pytest.raises(openai.NotFoundError, match="chat/completions"):
        client.responses.create(model="convqa", input="hi")


def test_n_choices_and_usage(create):
    whole = ChatCompletion.model_validate(create(n=2).to_dict())
    text = whole.convqa["text"]
    assert [(each.index, each.message.content) for each in whole.choices] == [(0, text), (1, text)]
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (5, 2 * len(text.split()))
    assert whole.usage.total_tokens == 5 + whole.usage.completion_tokens

    chunks = create(n=2, stream=True, stream_options={"include_usage": True})
    *chunks, last = (ChatCompletionChunk.model_validate(chunk.to_dict()) for chunk in chunks)
    assert streamed(chunks) == streamed(chunks, 1) == text
    assert (last.choices, last.usage, last.convqa) == ([], whole.usage, whole.convqa)
    assert all(chunk.usage is None for chunk in chunks)


def test_a_stream_adds_up_to_the_whole_reply_and_is_cut_alike(create, user, cat):
    describe = partial(create, messages=[user("Describe this", cat)])
    chunks = list(describe(stream=True))
    text = chunks[-1].convqa["text"]
    assert len(chunks) > 3 and streamed(chunks) == text
    words = text.split()
    stop = " ".join(words[2:5])  # comes in several pieces
    for settings, expected in (
        ({"stop": stop}, (text[: text.index(stop)], "stop")),
        ({"max_tokens": 3}, (" ".join(words[:3]), "length")),
    ):
        chunks = list(describe(stream=True, **settings))
        assert (streamed(chunks), chunks[-1].choices[0].finish_reason) == expected
    (choice,) = describe(max_completion_tokens=3).choices
    assert (choice.message.content, choice.finish_reason) == expected


def test_instructions_may_come_last_but_an_assistant_may_not(create, user, cups):
    asked = user(QUESTION, cups)
    instructed = create(messages=[asked, {"role": "developer", "content": "Be kind."}])
    assert instructed.convqa == create().convqa
    with pytest.raises(openai.BadRequestError, match="must be a user's"):
        create(messages=[asked, {"role": "assistant", "content": None}])


@pytest.mark.parametrize(
    ("settings", "param"),
    [
        ({"response_format": {"type": "json_object"}}, "response_format.type"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"logprobs": True}, "logprobs"),
        ({"modalities": ["text", "audio"]}, "modalities.1"),
        ({"n": 0}, "n"),
        ({"messages": []}, "messages"),
        (
            {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
            "messages.0.content.0",
        ),
    ],
)
def test_what_cannot_be_honoured_is_named(create, settings, param):
    with pytest.raises(openai.BadRequestError) as refused:
        create(**settings)
    assert refused.value.param == param


def test_an_unknown_part_is_named(create, user):
    with pytest.raises(openai.BadRequestError, match=r"content\.1\.type.*input_audio"):
        create(messages=[user(QUESTION, {"type": "input_audio", "input_audio": {}})])


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b'{"messages": [{"content": 1}]}'])
def test_a_malformed_body_is_refused(url, body):
    response = httpx.post(f"{url}v1/chat/completions", content=body)
    assert response.status_code == 400
    assert response.json()["error"]["type"] == "invalid_request_error"


@pytest.mark.parametrize("stream", [False, True])
def test_links_paths_and_bad_photos_are_refused(url, create, user, cat, stream):
    for link, cause in (
        (f"{url}health", "data URL"),
        (str(cat), "data URL"),
        ("data:image/png;base64,aGk=", "not an image"),
    ):
        part = {"type": "image_url", "image_url": {"url": link}}
        with pytest.raises(openai.BadRequestError, match=cause):
            create(messages=[user(QUESTION, part)], stream=stream)


@pytest.mark.parametrize("stream", [False, True])
def test_a_model_that_fails_midway_is_an_error(create, monkeypatch, stream):
    def typed(*_):
        yield Reply(kind="answer", text="A")
        raise ModelError("The writer cannot be fetched.")

    monkeypatch.setattr("ui.replay.typed", typed)
    with pytest.raises(openai.APIError, match="cannot be fetched"):
        list(create(stream=stream))
