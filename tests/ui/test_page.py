"""The page in headless Chromium. Set SCREENSHOTS to a folder to keep pictures of it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ui.visitors import Visitors

expect.set_options(timeout=60_000)
QUESTION = "What color is the cup?"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, url):
    def opened(photo=None, **settings):
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 860}} | settings)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(url)
        if photo:
            upload(page, photo)
            expect(chat(page)).to_contain_text("Got the photo")
        return page

    yield opened
    for context in browser.contexts:
        context.close()


def chat(page):
    return page.locator("#chat")


def upload(page, photo):
    page.locator("#upload input[type=file]").set_input_files(photo)


def say(page, message):
    page.get_by_placeholder("Ask about the photo").fill(message)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_upload_ask_no_and_undo(visit, cups):
    page = visit(cups)
    say(page, QUESTION)
    expect(chat(page)).to_contain_text("Do you mean the cup on the")
    left_first = "mean the cup on the left" in chat(page).inner_text()  # the two are alike
    asked, other = ("left", "right") if left_first else ("right", "left")
    expect(page.locator("#stage .box")).to_have_count(2)
    expect(page.locator("#chat .box.chosen")).to_be_visible()
    expect(page.locator("#weights")).to_contain_text("Tr")
    keep(page, "asking")
    press(page, "No")
    expect(chat(page)).to_contain_text(f"I assume you mean the cup on the {other}")
    page.get_by_text("Details and settings").click()
    page.get_by_label("Show where the model looked").check()
    expect(page.locator("#stage .heat")).to_be_visible()
    expect(page.locator(".chart circle.gamma5")).to_have_count(3)
    keep(page, "answered")
    press(page, "Undo")
    expect(chat(page)).not_to_contain_text("I assume")
    press(page, "Yes")
    expect(chat(page)).to_contain_text(f"For the cup on the {asked}")
    press(page, "Clear")
    expect(page.locator("#stage .box")).to_have_count(0)


def test_an_example_and_a_click_on_a_dark_phone(visit):
    page = visit(viewport={"width": 390, "height": 800}, color_scheme="dark")
    press(page, QUESTION)
    expect(chat(page)).to_contain_text("Do you mean")
    keep(page, "phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    photo = page.locator("#stage .photo")
    size = photo.bounding_box()
    photo.click(position={"x": 0.75 * size["width"], "y": 0.4 * size["height"]})
    expect(chat(page)).to_contain_text("For the cup on the right: blue")


def test_visitors_are_apart_and_a_bad_file_loses_nothing(visit, cups, cat, tmp_path):
    first, second = visit(cups), visit()
    say(first, QUESTION)
    expect(chat(first)).to_contain_text("Do you mean")
    say(second, "yes")
    expect(chat(second)).to_contain_text("Add a photo first")
    (tmp_path / "bad.jpg").write_text("hello")
    upload(first, tmp_path / "bad.jpg")
    expect(chat(first)).to_contain_text("not an image")
    say(first, "2")
    expect(chat(first)).to_contain_text("For the cup on the right")
    upload(first, cat)
    expect(chat(first)).not_to_contain_text("cup")


def test_text_stays_text(visit, cat):
    page, message = visit(cat), "Is <b>it</b> <img src=x> **a** $$cat$$ [x](y) &amp; ${1+1} {{x}}?"
    say(page, message)
    expect(page.locator("#weights")).to_contain_text("< img")
    expect(chat(page)).to_contain_text(message)
    expect(
        page.locator("#chat .message :is(b, img, strong, a), #weights :is(b, img)")
    ).to_have_count(0)


def test_explain_correct_save_and_load(visit, cat, tmp_path):
    page = visit(cat)
    say(page, "What animal is this?")
    press(page, "Why?")
    page.get_by_text("Correct the explanation").click()
    expect(page.get_by_label("Caption")).not_to_be_empty()
    expect(page.locator(".generating")).to_have_count(0)  # the turn may still write the caption
    page.get_by_label("Caption").fill("A ferret looks at the camera.")
    press(page, "Answer from my words")
    expect(chat(page)).to_contain_text("Ferret. This rests on your words")
    page.get_by_text("Save or load a chat").click()
    press(page, "Save this chat")
    with page.expect_download() as download:
        page.locator("a[download]").click()
    download.value.save_as(tmp_path / "chat.zip")
    keep(page, "corrected")
    other = visit()
    other.get_by_text("Save or load a chat").click()
    with other.expect_file_chooser() as chooser:
        press(other, "Load a saved chat")
    chooser.value.set_files(tmp_path / "chat.zip")
    expect(chat(other)).to_contain_text("Ferret. This rests on your words")


def test_an_expired_chat_says_so(visit, cat, monkeypatch):
    page = visit(cat)
    monkeypatch.setattr(Visitors, "get", lambda *_: None)
    say(page, "What is it?")
    expect(chat(page)).to_contain_text("expired")
