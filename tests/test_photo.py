import io
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from pillow_heif import register_heif_opener

from convqa import InputError, photo
from convqa.photo import open_photo

register_heif_opener()
T = Image.Transpose
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def encoded(image, kind, **settings):
    content = io.BytesIO()
    image.save(content, kind, **settings)
    return content.getvalue()


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


@pytest.fixture
def clean(cat):
    return Image.open(cat).convert("RGB")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_rotation_comes_upright(clean, kind, orientation):
    small, exif = clean.resize((96, 64)), Image.Exif()
    exif[274] = orientation
    content = (
        encoded(small.transpose(STORED[orientation]), kind, exif=exif.tobytes(), quality=95)
        if kind != "TIFF"
        else encoded(small.transpose(STORED[orientation]), kind, exif=exif)
    )
    for source in (content, Image.open(io.BytesIO(content))):
        opened = open_photo(source)
        assert opened.size == small.size
        assert difference(opened.image, small) < 5


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("RGBA", "PNG"), ("RGB", "BMP")]
)
def test_colour_modes(clean, mode, kind):
    stored = clean.quantize() if mode == "P" else clean.convert(mode)
    assert difference(open_photo(encoded(stored, kind)).image, clean) < 5


def test_sixteen_bit_grey_equals_eight_bit(clean):
    grey = clean.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert open_photo(encoded(deep, "PNG")).key == open_photo(encoded(grey, "PNG")).key


def test_transparency_lies_on_white():
    assert (
        open_photo(encoded(Image.new("RGBA", (4, 4)), "PNG")).image.getpixel((0, 0)) == (255,) * 3
    )


def test_an_animation_gives_its_first_frame(clean):
    content = encoded(clean, "GIF", save_all=True, append_images=[Image.new("RGB", clean.size)])
    assert difference(open_photo(content).image, clean) < 6


@pytest.mark.parametrize(
    ("size", "kept"), [((8192, 6144), (1024, 768)), ((20000, 1000), (4096, 205)), ((1, 1), (1, 1))]
)
def test_any_size_is_reduced_but_keeps_its_coordinates(size, kept):
    opened = open_photo(encoded(Image.new("RGB", size, "red"), "JPEG"))
    assert (opened.size, opened.image.size) == (size, kept)


def test_the_callers_image_is_left_alone(clean):
    clean.getexif()[274] = 6
    size = clean.size
    assert open_photo(clean).size == size[::-1]
    assert (clean.size, clean.getexif()[274]) == (size, 6)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_a_cut_off_file_says_so(clean, kind):
    content = encoded(clean, kind)
    with pytest.raises(InputError, match="cut off"):
        open_photo(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not an image"),
        ("missing.jpg", "No such file"),
        (".", "directory"),
    ],
)
def test_bad_files_name_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        open_photo(source)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [12000, 20000])
def test_too_many_pixels_are_refused_before_decoding(side):
    header = encoded(Image.new("1", (side, side)), "PNG")[:200]
    with pytest.raises(InputError, match="130 megapixels"):
        open_photo(header)


def test_too_many_bytes_are_refused(monkeypatch, cat):
    monkeypatch.setattr(photo, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        open_photo(cat)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "JPEG"])
@pytest.mark.parametrize(
    "exif", [b"not TIFF data", b"II*\0", b"II*\0\xff\xff\xff\x7f", b"II*\0\x08\0\0\0\x09\0\x12\x01"]
)
@pytest.mark.filterwarnings("ignore:.*EXIF")
def test_bad_exif_is_passed_over(clean, kind, exif):
    content = encoded(clean, kind, exif=b"Exif\0\0" + exif)
    assert open_photo(content).key == open_photo(encoded(clean, kind)).key


JPEGS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"optimize": True}]


@pytest.mark.parametrize("settings", JPEGS, ids=str)
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_needs_no_end_marker(clean, mode, settings):
    for turn in range(6):
        content = encoded(clean.rotate(turn).resize((96, 64)).convert(mode), "JPEG", **settings)
        assert {open_photo(content[:end]).key for end in (-2, -1)} == {open_photo(content).key}


@pytest.mark.parametrize("settings", JPEGS, ids=str)
def test_a_jpeg_that_lacks_more_is_refused_wherever_it_is_cut(clean, settings):
    content = encoded(clean.resize((48, 32)), "JPEG", **settings)
    for end in range(1, len(content) - 4):
        with pytest.raises(InputError, match="cut off"):
            open_photo(content[:end])


def test_a_photo_within_the_limit_gives_no_warning():
    header = encoded(Image.new("1", (13000, 10000)), "PNG")[:200]
    with warnings.catch_warnings(action="error"), pytest.raises(InputError, match="cut off"):
        open_photo(header)


def test_large_photos_take_turns_and_a_small_one_passes_them(monkeypatch, clean):
    monkeypatch.setattr(photo, "LARGE", 10_000)
    large, small = encoded(clean, "PNG"), encoded(clean.resize((64, 64)), "PNG")
    decoding, go_on, upright = threading.Semaphore(0), threading.Event(), photo._upright

    def held(image, size, side):
        if size == clean.size:
            decoding.release()
            go_on.wait(60)
        return upright(image, size, side)

    monkeypatch.setattr(photo, "_upright", held)
    with ThreadPoolExecutor(7) as pool:
        waiting = [pool.submit(open_photo, large) for _ in range(6)]
        try:
            assert decoding.acquire(timeout=30)
            assert pool.submit(open_photo, small).result(30).size == (64, 64)
            assert not decoding.acquire(timeout=0.2)
        finally:
            go_on.set()
    assert {each.result().size for each in waiting} == {clean.size}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_six_large_photos_at_once_take_less_memory_than_three(tmp_path):
    path, size = tmp_path / "large.png", (9000, 6000)
    Image.new("RGBA", size, "red").save(path, compress_level=1)
    code = f"""
from concurrent.futures import ThreadPoolExecutor
from convqa.photo import open_photo
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
list(ThreadPoolExecutor(6).map(open_photo, [{str(path)!r}] * 6))
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 3 * 4 * size[0] * size[1]
