"""The dialogue on the page: asking back, pointing, undoing, correcting, saving and loading."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from convqa import Chat, InputError, ModelError
from convqa.chat import MAX_MESSAGE
from convqa.scripting.saved import open_saved
from tests.drawn import page

QUESTION = "What color is the cup?"


def test_a_question_back_names_each_candidate_once_and_settles(visit, cups):
    tab = visit(cups)
    balance, needle = tab.page.locator("#balance"), tab.page.locator("#needle")
    tab.say(QUESTION)
    expect(tab.page.locator("#choices .candidate")).to_have_count(2)
    expect(tab.photo.locator(".box")).to_have_count(2)
    expect(tab.replies.last).not_to_contain_text("1.")
    expect(balance).to_have_attribute("data-stage", "asking")
    asked, place = tab.photo.locator("b.chosen").inner_text(), needle.get_attribute("style")
    tab.press("No")
    expect(balance).to_have_attribute("data-stage", "settled")
    expect(needle).not_to_have_attribute("style", place)
    expect(tab.photo.locator(".box.chosen")).to_have_count(1)
    tab.press("Undo")
    expect(tab.photo.locator("b.chosen")).to_have_text(asked)
    tab.page.locator("#choices .candidate", has_text="right").click()
    expect(tab.log.locator(".answer")).to_contain_text("blue")
    tab.press("More", "Clear the messages")
    expect(tab.mine).to_have_count(0)
    expect(tab.photo.locator(".box")).to_have_count(0)


def test_a_phrase_in_question_is_marked_and_the_api_is_documented(visit, root):
    tab = visit(root / "ui/examples/astronaut.jpg")
    tab.say("Is the woman wearing an orange suit riding a horse?")
    phrase = tab.replies.last.locator("mark").inner_text()
    expect(tab.page.locator("#choices .chosen")).to_contain_text(phrase)
    tab.press("More", "Use via API")
    expect(tab.page.locator(".api-docs")).to_contain_text("/new_photo")


def test_nothing_is_sent_empty_or_twice(visit, cups):
    tab = visit(cups)
    tab.say("  ")
    tab.say(QUESTION)
    turn = tab.hold("turn")
    tab.page.keyboard.type("no\n\nIs it")
    turn().continue_()
    tab.settle()
    expect(tab.mine).to_have_text([f"You: {QUESTION}", "You: no"])
    expect(tab.box).to_have_value("Is it")

    tab.press("Undo")
    tab.button("No").hover()
    tab.page.mouse.down(click_count=2)  # a double click's second, on the buttons of a new question
    tab.page.mouse.up(click_count=2)
    tab.settle()
    expect(tab.mine).to_have_count(1)


def test_undo_and_retry_touch_only_the_last_message(visit, cat):
    tab, long = visit(), "a" * (MAX_MESSAGE + 1)
    tab.say("Is it a cat?")
    tab.press("Undo")
    expect(tab.box).to_have_value("Is it a cat?")
    tab.add(cat)
    expect(tab.button("Undo")).to_be_disabled()
    expect(tab.page.locator("#retry")).to_be_disabled()
    tab.say("What animal is this?")
    tab.say(long)
    tab.press("More", "Retry the last message")
    expect(tab.mine).to_have_count(2)
    tab.press("Undo")
    expect(tab.box).to_have_value(long)
    tab.press("More", "Retry the last message")
    expect(tab.mine).to_have_text(["You: What animal is this?"])
    expect(tab.problem).to_be_empty()


def test_a_failed_turn_says_so_and_can_be_sent_again(visit, cat, monkeypatch):
    def fail(*_, **__):
        raise failure

    tab = visit(cat)
    with monkeypatch.context() as patch:
        patch.setattr(Chat, "stream", fail)
        failure = RuntimeError("a fault")
        tab.say("What animal is this?")
        expect(tab.problem).to_contain_text("went wrong")
        failure = ModelError("The model is missing.")
        tab.press("Send")
        expect(tab.replies.last).to_contain_text(str(failure))
    tab.press("Retry")
    expect(tab.log.locator(".answer")).to_contain_text("cat", ignore_case=True)
    expect(tab.mine).to_have_count(1)


def test_the_details_belong_to_the_last_reply_and_settings_stay_in_range(visit, cups):
    tab = visit(cups)
    numbers, heat = tab.page.locator("#numbers"), tab.page.locator("#heat")
    tab.press("Details")
    tab.page.get_by_label("Show where the model looked").check()
    tab.page.locator("#threshold").evaluate("tr => { tr.value = 5; tr.oninput() }")
    tab.say(QUESTION)
    expect(numbers).to_have_text(re.compile(r"\d+% sure · γ5 .* · γ6 .* · Tr 1.00"))
    expect(tab.log.locator(".clarify")).to_have_count(0)
    expect(heat).to_be_visible()
    tab.say("What color is the elephant?")
    expect(tab.replies.last).to_contain_class("notice")
    expect(numbers).not_to_contain_text("sure")
    expect(heat).to_be_hidden()

    tab.page.locator("#threshold").fill("0.1")
    tab.page.get_by_label("Just answer").check()
    tab.say(QUESTION)
    expect(tab.page.locator("#balance")).to_have_attribute("data-stage", "unsettled")


def test_text_stays_text(visit, cat):
    tab, message = visit(cat), "Is <b>it</b> <img src=x> **a** $$cat$$ [x](y) &amp; ${1+1} {{x}}?"
    tab.say(message)
    expect(tab.mine).to_have_text(f"You: {message}")
    expect(tab.page.locator(":is(#log, #weights) :is(b, img, strong, a)")).to_have_count(0)


def test_an_explanation_is_corrected_and_an_edit_is_not_lost(visit, cat):
    tab = visit(cat)
    caption, ferret = tab.page.get_by_label("Caption"), "A ferret looks at the camera."
    tab.say("What animal is this?")
    turn = tab.hold("turn")
    tab.button("Why?").click()
    expect(tab.working).to_be_in_viewport()
    tab.keep("working")
    turn().continue_()
    tab.settle()  # the first explanation loads three models
    tab.press("Correct the explanation")
    told = caption.input_value()
    assert "cat" in told
    caption.fill("A fer")
    tab.press("Close")
    tab.say("Why?")
    tab.press("Correct the explanation")
    expect(caption).to_have_value("A fer")
    caption.fill(ferret)
    tab.press("Answer from my words")
    expect(tab.replies.last).to_contain_text("ferret", ignore_case=True)
    expect(tab.replies.last).to_be_in_viewport(ratio=1)
    tab.press("Undo")
    tab.press("Correct the explanation")
    expect(caption).to_have_value(told)


def test_saving_takes_one_step_and_loading_shows_its_work(visit, cat, tmp_path):
    tab, path = visit(cat), tmp_path / "chat.zip"
    for question in ("What animal is this?", "Is it asleep?"):
        tab.say(question)
        with tab.page.expect_download() as download:
            tab.press("More", "Save this chat")
    download.value.save_as(path)

    other = visit()
    load = other.hold("load")
    with other.page.expect_file_chooser() as chooser:
        other.press("More", "Load a saved chat")
    assert {".zip", ".yaml"} <= set(chooser.value.element.get_attribute("accept").split(","))
    chooser.value.set_files(path)
    expect(other.working).to_contain_text("Loading")
    load().continue_()
    expect(other.mine).to_have_text(tab.mine.all_text_contents())

    zipfile.ZipFile(empty := tmp_path / "holiday.zip", "w").close()
    with pytest.raises(InputError) as refusal:
        open_saved(empty)
    other.add(empty)
    expect(other.problem).to_have_text(str(refusal.value))
    expect(other.mine).to_have_count(2)


def test_lines_that_were_read_are_outlined_and_stay_text(visit, tmp_path):
    page(["<b>Closed</b>", "Back at noon"]).save(tmp_path / "note.png")
    tab = visit(tmp_path / "note.png")
    tab.say("What does it say?")
    expect(tab.photo.locator(".evidence")).to_have_count(2)
    expect(tab.replies.last).to_contain_text("<b>Closed</b>")
