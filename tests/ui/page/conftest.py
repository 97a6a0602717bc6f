"""The page in headless Chromium. Set SCREENSHOTS to a folder to keep pictures of it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
}


class Tab:
    """What a person does on the page, and what they see."""

    def __init__(self, page, screen):
        self.page, self.screen = page, screen
        self.log, self.problem = page.get_by_role("log"), page.locator("#problem")
        self.mine, self.replies = self.log.locator(".mine"), self.log.locator(".reply")
        self.box, self.photo = page.get_by_label("Your message"), page.locator("#photo")
        self.working = page.locator("#pending .working")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def settle(self):
        expect(self.working).to_have_count(0)

    def press(self, *names):
        for name in names:
            self.button(name).click()
        self.settle()

    def send(self, message):
        self.box.fill(message)
        self.box.press("Enter")

    def say(self, message):
        self.send(message)
        self.settle()

    def give(self, file):
        self.page.locator("#photo-file").set_input_files(file)

    def add(self, file):
        self.give(file)
        self.settle()

    def shows(self, width, height):
        expect(self.photo.locator("img")).to_have_js_property("naturalWidth", width)
        expect(self.photo.locator("img")).to_have_js_property("naturalHeight", height)

    def hold(self, route):
        """Keeps the next such request from the server. Gives a function that waits for it."""
        held = []
        self.page.route(f"**/page/{route}*", lambda request: held.append(request), times=1)

        def arrived():
            for _ in range(3000):
                if held:
                    return held[0]
                self.page.wait_for_timeout(20)
            pytest.fail(f"The page did not request {route}")

        return arrived

    def theme(self, name):
        self.page.evaluate("dark => document.body.classList.toggle('dark', dark)", name == "dark")

    def keep(self, state):
        if folder := os.environ.get("SCREENSHOTS"):
            for theme in ("dark", "light"):
                self.theme(theme)
                path = f"{folder}/{self.screen}-{state}-{theme}.png"
                self.page.screenshot(path=path, animations="disabled")


@pytest.fixture(scope="module")
def browser(cups, tmp_path_factory):
    film = shutil.copy(cups, tmp_path_factory.mktemp("camera") / "cups.mjpeg")
    flags = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def visit(browser, url):
    """Opens the page in a new browser. A script error there fails the test."""
    errors = []

    def opened(photo=None, screen="desktop", address=url):
        page = browser.new_page(**SCREENS[screen])
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        tab = Tab(page, screen)
        if address == url:
            expect(tab.box).to_be_visible()
        if photo:
            tab.add(photo)
            expect(tab.photo).to_be_visible()
        return tab

    yield opened
    for context in browser.contexts:
        context.close()
    assert not errors
