"""What is in view, what stays still, and the page by keyboard and screen reader."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image, ImageOps
from playwright.sync_api import expect

from convqa import Chat
from convqa.reply import Candidate

QUESTION = "What color is the cup?"
STILL = "#photo, #balance, #chat, #composer, #show-details"
AREAS = "all => all.map(each => each.getBoundingClientRect().toJSON())"


def in_view(*locators):
    for locator in locators:
        assert locator.count()
        for each in locator.all():
            expect(each).to_be_in_viewport(ratio=0.99)


def audit(tab, state, theme):
    tab.keep(state)
    tab.theme(theme)
    results = Axe().run(tab.page, "#app")
    assert not results.violations_count, results.generate_report()


@pytest.mark.parametrize(("screen", "theme"), [("phone", "dark"), ("desktop", "light")])
def test_each_state_is_in_view_still_and_passes_axe(visit, screen, theme):
    tab = visit(screen=screen)
    page = tab.page
    in_view(tab.button("Choose a photo"), page.locator("#examples img"), tab.box)
    expect(page.locator("#examples img").first).to_have_js_property("naturalWidth", 880)
    audit(tab, "first", theme)

    tab.press(QUESTION)
    in_view(tab.photo, tab.log.locator(".clarify"), page.locator("#choices button"), tab.box)
    audit(tab, "asking", theme)
    before = page.locator(STILL).evaluate_all(AREAS)
    area = tab.photo.bounding_box()
    tab.photo.click(position={"x": 0.75 * area["width"], "y": 0.4 * area["height"]})
    expect(tab.log.locator(".answer")).to_contain_text("blue")
    tab.keep("answered")
    for _ in range(6):
        tab.say("Is it full?")
    assert page.locator("#chat").evaluate("chat => chat.scrollTop") > 0
    page.locator("#chat").evaluate("chat => chat.scrollTop = 0")
    tab.press("Details")
    page.get_by_label("Show where the model looked").check()
    audit(tab, "details", theme)
    tab.press("Details", "More")
    tab.keep("menu")
    tab.say("Why?")
    page.keyboard.press("Escape")
    expect(tab.replies.last).to_be_in_viewport()
    assert page.locator(STILL).evaluate_all(AREAS) == before
    size = page.evaluate("({width: document.body.scrollWidth, height: document.body.scrollHeight})")
    assert size == page.viewport_size
    tab.keep("why")
    tab.press("Correct the explanation")
    audit(tab, "editor", theme)


def test_six_crowded_candidates_fit_a_phone_and_no_number_hides_another(
    visit, cups, monkeypatch, tmp_path
):
    stream = Chat.stream

    def crowded(chat, message, **options):
        *_, reply = stream(chat, message, **options)
        six = tuple(
            Candidate(
                number=n,
                name="the second surfboard from the left",
                box=(700 + 5 * n, 3 * n, 880, 300),
                answer="blue",
                confidence=0.3,
            )
            for n in range(1, 7)
        )
        text = "My first guess is blue, but it depends. Do you mean the second from the left (3)?"
        reply = reply.model_copy(update={"candidates": six, "box": six[2].box, "text": text})
        chat.history[-1] = replace(chat.history[-1], reply=reply)
        yield reply

    monkeypatch.setattr(Chat, "stream", crowded)
    ImageOps.pad(Image.open(cups), (880, 880)).save(tall := tmp_path / "tall.jpg")
    tab = visit(tall, "phone")
    tab.say(QUESTION)
    expect(tab.page.locator("#choices .candidate")).to_have_count(6)
    labels = tab.photo.locator("b")
    in_view(tab.photo, labels, tab.replies.last, tab.page.locator("#choices button"))
    tab.keep("crowded")
    for one, other in combinations(labels.evaluate_all(AREAS), 2):
        assert max(abs(one["x"] - other["x"]), abs(one["y"] - other["y"])) >= one["width"] - 0.1


def test_the_keyboard_alone_tries_an_example_and_points(visit):
    tab = visit()
    keys = tab.page.keyboard

    def tab_to(target, key="Tab"):
        for _ in range(20):
            keys.press(key)
            if target.evaluate("each => each === document.activeElement"):
                return
        pytest.fail(f"{key} does not reach {target}")

    tab_to(tab.button(QUESTION))
    keys.press("Enter")
    expect(tab.button("Yes")).to_be_visible()
    expect(tab.box).to_be_focused()
    image = tab.photo.get_by_role("img")
    expect(image).to_have_accessible_name(re.compile(r"Highlighted: \d, the .*cup"))
    tab_to(tab.page.get_by_label("Across"), "Shift+Tab")
    for key in ["ArrowRight"] * 5 + ["ArrowUp"] * 2:
        keys.press(key)
    tab.keep("pointing")
    keys.press("Enter")
    expect(tab.mine.last).to_contain_text("75% across and 40% down")
    expect(tab.log.locator(".answer")).to_contain_text("blue")
    expect(image).to_have_accessible_name(re.compile(r"Highlighted: the area 7\d% across"))
