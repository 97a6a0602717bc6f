"""The prompts of Open WebUI, lmms-eval and VLMEvalKit, and the model that never asks back."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ui.client_prompts import Prompt, parse_prompt

QUESTION = "What color is the cup?"
ONE_WORD = "\nAnswer the question using a single word or phrase."
LETTER = "\nAnswer with the option's letter from the given choices directly."
SELECT = "Please select the correct answer from the options above. \n"
ATTACHED = '<attached_files>\n<file type="file" id="7c1e" name="a.jpg"/>\n</attached_files>\n\n'
ASSISTANT = {"role": "assistant", "content": "…"}
MODELS = ["convqa", "convqa-direct"]


@pytest.fixture
def said(client):
    return lambda *messages, model="convqa", **settings: client.chat.completions.create(
        model=model, messages=messages, **settings
    )


def content(completion):
    return completion.choices[0].message.content


@pytest.mark.parametrize(
    "form",
    [
        "{}" + ONE_WORD,
        "{}\nPlease try to answer the question with short words or phrases if possible.",
        "{}\nReference OCR token: tea, 1999" + ONE_WORD,
        "{} Answer:",
        "Question: {} Short answer:",
        "Hint: Please answer the question requiring an integer answer.\nQuestion: {}",
        "Answer in one word: {}",
        "<image 1> {} Reply briefly",
    ],
)
def test_an_instruction_is_parted_from_its_question(form):
    assert parse_prompt([form.format(QUESTION)]) == Prompt(QUESTION, bare=True)


@pytest.mark.parametrize(
    "form",
    [
        "{}\nA. red\nB. plan B, or C" + LETTER,
        "{} There are several options:\nA. red\nB. plan B, or C" + LETTER,
        "Hint: Look.\nClosely.\nQuestion: {}\nOptions:\nA. red\nB. plan B, or C\n" + SELECT,
        "Context: A table.\n{}\r\nChoices:\r\n(A) red\r\n(B) plan B, or C",
        "{}\nOptions: A: red, B: plan B, or C\nAnswer with the option letter only.",
    ],
)
def test_options_are_parted_from_their_question(form):
    expected = Prompt(QUESTION, True, ("red", "plan B, or C"), lettered=True)
    assert parse_prompt([form.format(QUESTION)]) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Look at this. Give me a short description",
        "Context: I am allergic to nuts.\nCan I eat this?",
        "This is a quiz. Answer A is the only option?",
        "Is this vitamin A. or B. ?",
        "A. Lincoln, is that him?",
        "Answer briefly",
        "/caption A cat. It is short: a kitten.",
    ],
)
def test_a_persons_words_are_left_alone(message):
    assert parse_prompt([message]) == Prompt(message)


PIECES = ["\n", " ", "A. ", "B. ", "(C) ", "Options: ", "Question:", "cup?", ONE_WORD, ATTACHED]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=3))
def test_a_bare_prompt_has_a_question_and_no_lone_or_empty_option(parts):
    prompt = parse_prompt(parts)
    assert prompt.text or not prompt.bare
    assert len(prompt.choices) != 1 and all(prompt.choices)


def test_open_webui_holds_a_dialogue(said, user, cups):
    tools = [{"type": "function", "function": {"name": "view_file", "parameters": {}}}]
    first = user(ATTACHED, QUESTION, cups)
    assert said(first, tools=tools).convqa == said(user(QUESTION, cups)).convqa
    chosen = said(first, ASSISTANT, {"role": "user", "content": f"{ATTACHED}the right one"})
    assert "blue" in chosen.convqa["answer"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('{ "title": "your concise title here" }', {"title": 'Is the "cup" red?'}),
        ('{ "tags": ["tag1", "tag2", "tag3"] }', {"tags": []}),
        ('{ "follow_ups": ["Question 1?", "Question 2?"] }', {"follow_ups": []}),
    ],
)
def test_open_webuis_tasks_get_their_json(said, user, model, output, expected):
    task = (
        f"### Task:\nSum up the chat history.\n### Output:\nJSON format: {output}\n"
        '### Chat History:\n<chat_history>\nUSER: Is the "cup" red?\n'
        f"ASSISTANT: {'Yes. ' * 2000}\n</chat_history>"
    )
    assert json.loads(content(said(user(task), model=model))) == expected


@pytest.mark.parametrize("model", MODELS)
def test_benchmarks_get_bare_answers_and_letters(said, user, bot, cups, cat, model):
    def answer(text, photo=cat):
        return content(said(user(photo, text), model=model))

    for question in (QUESTION, "What color is the elephant?"):
        assert answer(question + ONE_WORD, cups) == bot.chat(cups).answer(question).answer
    assert answer("Is there a cat in the image? Please answer yes or no.") == "yes"
    assert answer("What animal is this?\nA. A dog\nB. A horse\nC. A cat" + LETTER) == "C"
    assert answer(f"Question: What animal is this?\nOptions:\nA. Cat\nB. Dog\n{SELECT}") == "A"
    unanswerable = "\nWhen the provided information is insufficient, respond with 'Unanswerable'."
    assert answer("What animal is this?" + unanswerable + ONE_WORD) == "cat"
    assert answer("这是什么动物？" + unanswerable + ONE_WORD) == "Unanswerable"


def test_the_direct_model_never_asks_back(said, user, bot, cups):
    first = user(QUESTION, cups)
    assert said(first).convqa["kind"] == "clarify"
    direct = said(first, model="convqa-direct")
    assert (direct.model, direct.convqa["kind"]) == ("convqa-direct", "answer")
    assert content(direct) == bot.chat(cups).answer(QUESTION).answer
    pointed = said(first, ASSISTANT, user("/point 660 150"), model="convqa-direct")
    assert content(pointed) == pointed.convqa["answer"]
    assert "blue" in content(pointed)


def test_the_direct_model_still_describes(said, user, bot, cat):
    chunks = said(user("Describe this", cat), model="convqa-direct", stream=True)
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert text == bot.chat(cat, asks=False).say("Describe this").answer


@pytest.mark.parametrize("model", MODELS)
def test_a_kept_history_gives_the_reply_of_a_cold_one(said, user, cups, monkeypatch, model):
    def replies():
        messages = [user(cups)]
        for text in (QUESTION + ONE_WORD, "2", QUESTION, "2", "Is it blue?", "/undo"):
            messages += [ASSISTANT, user(text)]
            yield said(*messages, model=model).convqa

    warm = list(replies())
    monkeypatch.setattr("ui.replay._digest", lambda *_: object())
    assert list(replies()) == warm


def test_a_history_that_was_played_in_part_is_not_kept(said, user, cups, monkeypatch):
    messages = [user("What colour is the cup?", cups), ASSISTANT, user("2")]
    with monkeypatch.context() as patch:
        patch.setattr("ui.replay.catch_up", lambda *_: iter(()))
        said(*messages)
    assert said(*messages, ASSISTANT, user("Is it blue?")).convqa["box"]


def test_a_question_waits_for_its_photo(said, user, cat, cups):
    question = user("What animal is this?")
    assert said(question).convqa["reason"] == "no_photo"
    assert said(question, ASSISTANT, user(ATTACHED, cat)).convqa["answer"] == "cat"
    assert said(user(cups), ASSISTANT, question, user(cat)).convqa["answer"] == "cat"
    assert said(user(QUESTION, cups), ASSISTANT, user(cat)).convqa["reason"] == "needs_more"


def test_a_long_message_is_refused_and_the_chat_goes_on(said, user, cat):
    long = user("cat " * 5000 + ONE_WORD, cat)
    assert said(long).convqa["reason"] == "limit"
    assert said(long, ASSISTANT, user("What animal is this?")).convqa["answer"] == "cat"
