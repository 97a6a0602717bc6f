"""Depth, colour profiles and transparency, through `open_photo`."""

import io
import struct
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageOps
from pillow_heif import register_heif_opener

from convqa import colour
from convqa.photo import open_photo

register_heif_opener()
D50 = np.array([0.9642, 1, 0.8249])
# The XYZ of red, green and blue under D50, then the gamma, then how sRGB's red is written.
SPACES = {
    "Adobe RGB": (
        [(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)],
        2.2,
        (219, 0, 0),
    ),
    "ProPhoto": (
        [(0.7977, 0.2880, 0), (0.1352, 0.7119, 0), (0.0313, 0.0001, 0.8249)],
        1.8,
        (179, 70, 26),
    ),
    "Display P3": (
        [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)],
        2.2,
        (234, 54, 40),
    ),
}
RED = (255, 0, 0)


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(n * 65536) for n in numbers))


def xyz(numbers):
    return b"XYZ \0\0\0\0" + fixed(*numbers)


def curve(gamma):
    return b"curv" + struct.pack(">IIHH", 0, 1, round(gamma * 256), 0)


def icc(space, **tags):
    """An ICC profile of version 2."""
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, tag in tags.items():
        table += name.encode() + struct.pack(">II", start + len(data), len(tag))
        data += tag
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", start + len(data), 2 << 24, b"scnr", space, b"XYZ ", b"acsp"
    )
    return (header + fixed(*D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def rgb_profile(name):
    columns, gamma, _ = SPACES[name]
    tags = {f"{c}XYZ": xyz(column) for c, column in zip("rgb", columns, strict=True)}
    return icc(b"RGB ", **tags, **{f"{c}TRC": curve(gamma) for c in "rgb"})


def opened(image, kind, **settings):
    content = io.BytesIO()
    image.save(content, kind, **settings)
    return open_photo(content.getvalue()).image


def flat(mode, value, kind, **settings):
    return opened(Image.new(mode, (64, 64), value), kind, **settings).getpixel((32, 32))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("space", SPACES)
def test_red_is_red_in_any_profile(space, kind):
    seen = flat("RGB", SPACES[space][2], kind, icc_profile=rgb_profile(space))
    assert seen == pytest.approx(RED, abs=12)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_profile_holds_for_a_palette_and_under_transparency(mode):
    seen = flat(mode, SPACES["ProPhoto"][2], "PNG", icc_profile=rgb_profile("ProPhoto"))
    assert seen == pytest.approx(RED, abs=12)


@pytest.mark.parametrize(("primaries", "red"), [(1, RED), (12, (234, 51, 35)), (9, (208, 74, 34))])
def test_heic_can_name_its_primaries(primaries, red):
    seen = flat("RGB", red, "HEIF", color_primaries=primaries, transfer_characteristics=13)
    assert seen == pytest.approx(RED, abs=12)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_has_the_colours_of_its_inks(kind):
    """A press whose magenta ink is sRGB's red, and whose other inks are black."""
    inks = {(0, 0, 0, 0): D50, (0, 1, 0, 0): (0.4361, 0.2225, 0.0139)}
    table = np.array([inks.get(corner, (0, 0, 0)) for corner in product((0, 1), repeat=4)])
    ramp = struct.pack(">HH", 0, 65535)
    lut = (
        b"mft2" + struct.pack(">4x3Bx", 4, 3, 2) + fixed(*np.eye(3).flat) + struct.pack(">HH", 2, 2)
    )
    lut += ramp * 4 + (table * 32768).astype(">u2").tobytes() + ramp * 3
    seen = flat("CMYK", (0, 255, 0, 0), kind, icc_profile=icc(b"CMYK", A2B0=lut))
    assert seen == pytest.approx(RED, abs=12)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_linear_grey_is_brightened(mode):
    value = 55 if mode == "L" else (55, 255)
    seen = flat(mode, value, "PNG", icc_profile=icc(b"GRAY", kTRC=curve(1)))
    assert seen == pytest.approx((128,) * 3, abs=2)


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"not a profile",
        rgb_profile("ProPhoto")[:200],
        icc(b"GRAY", kTRC=curve(1)),
    ],
    ids=["sRGB", "junk", "cut off", "for another mode"],
)
def test_an_srgb_or_unusable_profile_is_not_applied(cat, profile):
    image = Image.open(cat)
    assert colour._transform(profile, "RGB") is None
    assert opened(image, "JPEG", icc_profile=profile) == opened(image, "JPEG")


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("f4", 0, 1),
        ("f4", 0, 1.02),
        ("f4", 0, 255),
        ("f4", -1, 1),
        ("i4", 0, 255),
        ("i4", 0, 65535),
        ("i4", -1024, 3071),
        ("i4", 0, 2**30),
        ("u2", 0, 4095),
        (">u2", 0, 65535),
    ],
)
def test_deep_grey_shows_the_picture(cat, dtype, black, white):
    grey = np.asarray(ImageOps.autocontrast(Image.open(cat).convert("L")), float)
    deep = Image.fromarray((black + grey / 255 * (white - black)).astype(dtype))
    assert np.abs(np.asarray(opened(deep, "TIFF"))[..., 0] - grey).max() <= 1


def test_dim_floats_stay_dim_and_missing_ones_are_black():
    image = Image.fromarray(np.array([[0.2, 0.4, np.nan, np.inf]], np.float32))
    assert np.asarray(opened(image, "TIFF"))[0, :, 0].tolist() == [51, 102, 0, 0]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(
    ("left", "right", "outline", "background"),
    [
        ("white", "white", None, 0),
        ("black", "black", None, 255),
        ("red", "red", None, 255),
        ("white", "white", "black", 255),
        ("white", "black", None, 128),
    ],
)
def test_a_shape_shows_against_its_background(mode, left, right, outline, background):
    image = Image.new("RGBA", (200, 100))
    for x, fill in ((10, left), (110, right)):
        ImageDraw.Draw(image).ellipse((x, 10, x + 80, 90), fill, outline, width=4)
    stored = image.convert(mode)
    seen = opened(stored, "PNG")
    assert seen.getpixel((0, 0)) == (background,) * 3
    assert seen.getpixel((50, 50)) == stored.convert("RGBA").getpixel((50, 50))[:3]


@pytest.mark.parametrize("mode", ["RGBA", "I"])
def test_tiles_leave_no_seams(cat, mode, monkeypatch):
    monkeypatch.setattr(colour, "TILE", 50)
    grey = Image.open(cat).convert("L")
    tiled, whole = (np.asarray(colour.srgb(grey.convert(m), (37, 25)), int) for m in (mode, "L"))
    assert np.abs(tiled - whole).max() <= 2
