"""Any decoded picture, made small and brought to 8-bit sRGB: depth, profile and transparency."""

import hashlib
import io
import threading
from collections.abc import Mapping
from itertools import product
from math import ceil

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image, ImageChops, ImageCms, ImageFilter

REDUCING_GAP = 2  # pixels are averaged in blocks down to this many times the size wanted
TILE = 1024  # pixels along a side that are converted at once
FULL_SCALES = (1, 255, 65535)  # the usual values of white, in a file that does not say
LEAST_PEAK = 1 / 8  # of a full scale: values that all stay under it are on some other scale
SRGB_TOLERANCE = 2  # levels: the many copies of the sRGB profile differ by rounding
BACKGROUNDS = (255, 0, 128)  # greys, the best first
LEAST_CONTRAST = 32  # levels between a shape and its background
MOST_HIDDEN = 0.25  # of a shape's outline
# Red, green and blue as x and y, by their number in ITU-T H.273. All have the white of D65.
SRGB_PRIMARIES = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
WIDE_PRIMARIES = {
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),  # BT.2020
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),  # Display P3
}
D65 = (0.3127, 0.329)

Primaries = tuple[tuple[float, float], ...]


def srgb(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A new RGB image of `size`. Colours are converted after reducing, where it costs least."""
    small = _reduced(image, size)
    alpha = small.getchannel("A") if small.mode == "RGBA" else None
    if alpha:
        small = small.convert("L" if Image.getmodebase(image.mode) == "L" else "RGB")
    small = _from_profile(small, image.info)
    if alpha:
        small = Image.composite(small, _background(small, alpha), alpha)
    small.info = {}
    return small


def _reduced(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """In L, RGB, CMYK or RGBA, and without ever making a second copy at full size."""
    if image.mode.startswith(("I", "F")):
        mode = "F"
    elif image.has_transparency_data:
        mode = "RGBA"
    elif image.mode in ("L", "RGB", "CMYK"):
        return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=REDUCING_GAP)
    else:
        mode = "RGB"
    fx, fy = (max(a // (b * REDUCING_GAP), 1) for a, b in zip(image.size, size, strict=True))
    width, height = ceil(TILE / fx) * fx, ceil(TILE / fy) * fy
    reduced = Image.new(mode, (ceil(image.width / fx), ceil(image.height / fy)))
    for x, y in product(range(0, image.width, width), range(0, image.height, height)):
        tile = image.crop((x, y, min(x + width, image.width), min(y + height, image.height)))
        if mode == "F":
            tile = Image.fromarray(np.nan_to_num(np.asarray(tile, np.float32), posinf=0, neginf=0))
        reduced.paste(tile.convert(mode).reduce((fx, fy)), (x // fx, y // fy))
    whole = (0, 0, image.width / fx, image.height / fy)
    eight_bit = _eight_bit(reduced) if mode == "F" else reduced
    return eight_bit.resize(size, Image.Resampling.BICUBIC, whole)


def _eight_bit(grey: Image.Image) -> Image.Image:
    """White is the usual full scale that the values suit, or else the greatest of them."""
    values = np.asarray(grey)
    values = values - min(values.min(), 0)
    peak = values.max()
    white = next((s for s in FULL_SCALES if LEAST_PEAK * s <= peak <= s), peak or 1)
    return Image.fromarray((values / white * 255).round().astype(np.uint8))


def _from_profile(image: Image.Image, info: Mapping[str | tuple[int, int], object]) -> Image.Image:
    profile, nclx = info.get("icc_profile"), info.get("nclx_profile")
    if isinstance(profile, bytes) and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    if isinstance(nclx, dict) and nclx["color_primaries"] in WIDE_PRIMARIES:
        return _from_primaries(rgb, WIDE_PRIMARIES[nclx["color_primaries"]])
    return rgb


@cached(
    LRUCache(16),
    key=lambda profile, mode: (hashlib.sha256(profile).digest(), mode),
    lock=threading.Lock(),
)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that changes nothing, and, as in a browser, for one that is unusable."""
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    colours = list(product(range(0, 256, 51), repeat=Image.getmodebands(mode)))
    chart = Image.frombytes(mode, (len(colours), 1), np.array(colours, np.uint8).tobytes())
    change = ImageChops.difference(transform.apply(chart), chart.convert("RGB"))
    return transform if np.asarray(change).max() > SRGB_TOLERANCE else None


def _from_primaries(image: Image.Image, primaries: Primaries) -> Image.Image:
    """A HEIC file can name its primaries in place of a profile. The curve is taken as sRGB's."""
    matrix = np.linalg.solve(_to_xyz(SRGB_PRIMARIES), _to_xyz(primaries)).astype(np.float32)
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    mixed = np.einsum("ij,hwj->hwi", matrix, light[np.asarray(image)]).clip(0, 1)
    coded = np.where(mixed <= 0.0031308, mixed * 12.92, 1.055 * mixed ** (1 / 2.4) - 0.055)
    return Image.fromarray((coded * 255).round().astype(np.uint8))


def _to_xyz(primaries: Primaries) -> np.ndarray:
    *rgb, white = ((x / y, 1, (1 - x - y) / y) for x, y in (*primaries, D65))
    columns = np.transpose(rgb)
    return np.asarray(columns * np.linalg.solve(columns, white))


def _background(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """White, unless the outline of what is drawn would be lost against it."""
    cover = np.asarray(alpha)
    outline = (cover > 0) & (np.asarray(alpha.filter(ImageFilter.BoxBlur(2))) < 255)
    colours, weights = np.asarray(image)[outline].astype(np.int16), cover[outline]

    def hidden(grey: int) -> float:
        lost = weights[np.abs(colours - grey).max(1) < LEAST_CONTRAST]
        return float(max(lost.sum(), MOST_HIDDEN * weights.sum()))

    return Image.new("RGB", image.size, (min(BACKGROUNDS, key=hidden),) * 3)
