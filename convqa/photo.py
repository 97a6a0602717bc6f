"""The one photo decoder. Every path into convqa goes through `open_photo`."""

import hashlib
import io
import os
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from convqa.errors import InputError
from convqa.geometry import Box

PhotoSource = str | os.PathLike[str] | bytes | Image.Image

MAX_BYTES = 100_000_000  # a 50-megapixel phone JPEG is about 20 MB
MAX_PIXELS = 130_000_000  # a phone's 108-megapixel mode fits
WORKING_SIDE = 768  # the shorter side that is kept: no model looks at more
WORKING_LENGTH = 4096  # the longer side that is kept of a panorama
# Named, because some of Pillow's other readers start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")


@dataclass(frozen=True, eq=False)
class Photo:
    image: Image.Image  # upright RGB, reduced to about what the models can use
    size: tuple[int, int]  # width and height of the upright photo as given

    @cached_property
    def key(self) -> bytes:
        """Equal for equal pixels."""
        return hashlib.sha256(str(self.image.size).encode() + self.image.tobytes()).digest()

    def crop(self, box: Box) -> Image.Image:
        """At least one pixel, however small the box."""
        x0, y0, x1, y1 = box.scaled(*self.image.size)
        return self.image.crop((floor(x0), floor(y0), ceil(x1), ceil(y1)))


def open_photo(source: PhotoSource) -> Photo:
    """Decode a path, bytes or a PIL image. Raises `InputError` with the cause."""
    register_heif_opener()
    try:
        if isinstance(source, Image.Image):
            _check_pixels(source)
            return _upright(source, source.size)
        with Image.open(_stream(source), formats=FORMATS) as image:
            _check_pixels(image)
            size = image.size
            image.draft("RGB", _working_size(size))  # a JPEG decodes straight to a smaller size
            return _upright(image, size)
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError(
            f"This file is not an image that I can read ({', '.join(FORMATS)}), or it is cut off."
        ) from error
    except Image.DecompressionBombError as error:
        raise InputError(_too_many_pixels()) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"The photo is damaged or cut off: {error}") from error


def _stream(source: str | os.PathLike[str] | bytes) -> io.BytesIO:
    if not isinstance(source, bytes):
        try:
            with Path(source).expanduser().open("rb") as file:
                source = file.read(min(os.fstat(file.fileno()).st_size or MAX_BYTES, MAX_BYTES) + 1)
        except OSError as error:
            raise InputError(f"Cannot open the photo {source!s}: {error.strerror}.") from error
    if not source:
        raise InputError("The photo file is empty.")
    if len(source) > MAX_BYTES:
        raise InputError(f"The photo is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return io.BytesIO(source)


def _too_many_pixels() -> str:
    return f"The photo is larger than the limit of {MAX_PIXELS // 10**6} megapixels."


def _check_pixels(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(_too_many_pixels())
    if not image.width * image.height:
        raise InputError("The photo has no pixels.")


def _working_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, WORKING_SIDE / min(size), WORKING_LENGTH / max(size))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _upright(image: Image.Image, size: tuple[int, int]) -> Photo:
    """Reduce first and rotate after: rotating 50 megapixels costs more than the answer."""
    image.load()  # TIFF and HEIF turn themselves upright here, and drop the tag
    if image.format == "TIFF":
        size = image.size
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    small = _rgb(image).resize(_working_size(size), Image.Resampling.BICUBIC, reducing_gap=2)
    small.info = {}
    small.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    return Photo(small, (size[1], size[0]) if orientation in (5, 6, 7, 8) else size)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        clear = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(clear, mask=clear)
    return image if image.mode == "RGB" else image.convert("RGB")
