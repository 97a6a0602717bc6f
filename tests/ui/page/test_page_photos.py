"""Every way to give the page a photo."""

import io
from base64 import b64decode

from PIL import Image
from pillow_heif import register_heif_opener
from playwright.sync_api import expect


def test_a_question_is_answered_for_the_photo_that_it_came_with(visit, cups, cat, tmp_path):
    tab = visit()
    tab.say("What animal is this?")
    expect(tab.page.locator("#pending")).to_contain_text("Add a photo")
    tab.add(cat)
    expect(tab.replies.last).to_contain_text("cat", ignore_case=True)

    upload = tab.hold("photo")
    tab.give(cups)
    tab.send("What color is the cup?")
    upload().continue_()
    expect(tab.replies.last).to_contain_class("clarify")
    expect(tab.mine).to_have_count(1)

    (tmp_path / "bad.jpg").write_text("hello")
    upload = tab.hold("photo")
    tab.give(tmp_path / "bad.jpg")
    tab.send("Who is this?")
    upload().continue_()
    expect(tab.problem).to_contain_text("not an image")
    expect(tab.box).to_have_value("Who is this?")
    tab.press("Yes")
    expect(tab.replies.last).to_contain_class("answer")


def test_a_file_is_judged_by_its_content(visit, cat, tmp_path):
    register_heif_opener()
    tab = visit()
    for name, kind, size in [("IMG_0001.HEIC", "HEIF", (96, 64)), ("photo", "JPEG", (80, 120))]:
        Image.open(cat).resize(size).save(tmp_path / name, kind)
        with tab.page.expect_file_chooser() as chooser:
            tab.press("Choose a photo")
        assert ".heic" in chooser.value.element.get_attribute("accept")
        chooser.value.set_files(tmp_path / name)
        tab.shows(*size)
        expect(tab.box).to_be_focused()
        tab.press("New photo")


def test_a_photo_is_dropped_anywhere_or_pasted(visit, cups, cat, people):
    tab = visit()
    page = tab.page
    devtools = page.context.new_cdp_session(page)
    for target, file in [("#drop", cat), ("#photo", people), ("#chat", cups)]:
        area = page.locator(target).bounding_box()
        data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            spot = {"x": area["x"] + 50, "y": area["y"] + 50}
            devtools.send("Input.dispatchDragEvent", {"type": step, "data": data, **spot})
        tab.shows(*Image.open(file).size)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    copy = """async width => {
      const canvas = new OffscreenCanvas(width, 50);
      canvas.getContext("2d").fillRect(0, 0, 20, 20);
      await navigator.clipboard.write([new ClipboardItem({"image/png": await canvas.convertToBlob()})]);
    }"""
    page.evaluate(copy, 60)
    page.keyboard.press("ControlOrMeta+V")
    tab.shows(60, 50)
    page.evaluate(copy, 70)
    upload = tab.hold("photo")  # a slow link
    tab.press("New photo")
    tab.button("Paste").click()
    expect(tab.working).to_be_visible()
    upload().continue_()
    tab.shows(70, 50)


def test_the_camera_does_not_mirror(visit):
    tab = visit()
    tab.press("Camera")
    expect(tab.button("Take the photo")).to_be_visible()
    tab.keep("camera")
    tab.press("Take the photo")
    expect(tab.photo).to_be_visible()
    shown = tab.photo.locator("img").get_attribute("src").partition(",")[2]
    halves = Image.open(io.BytesIO(b64decode(shown))).resize((2, 1), Image.Resampling.BOX)
    (left_red, _, left_blue), (right_red, _, right_blue) = (halves.getpixel((x, 0)) for x in (0, 1))
    assert left_red > left_blue and right_blue > right_red
