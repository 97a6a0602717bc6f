"""The one photo decoder. Every path into convqa goes through `open_photo`."""

import hashlib
import io
import os
import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, floor
from pathlib import Path

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from convqa.colour import srgb
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.scene import quality

PhotoSource = str | os.PathLike[str] | bytes | Image.Image

MAX_BYTES = 100_000_000  # a 50-megapixel phone JPEG is about 20 MB
MAX_PIXELS = 130_000_000  # a phone's 108-megapixel mode fits
WORKING_SIDE = 768  # the shorter side that is kept decoded: only text needs more
WORKING_LENGTH = 4096  # the longer side that is kept of a panorama
READING_SIDE = 2048  # the shorter side at which text is read
KEPT_BYTES = 8_000_000  # of a file that is kept as it came, to read its text from
# Named, because some of Pillow's other readers start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
LARGE = (
    26_000_000  # pixels held while decoding, at 4 bytes each: a camera's 24 megapixels are under
)
JPEG_END = b"\xff\xd9"
# A JPEG's scan: its components, its first and last coefficient, and the bits that it leaves out.
JPEG_SCAN = re.compile(rb"\xff\xda\0(\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})(...)", re.S)

# Large photos take turns, which bounds the memory. The others have a queue of their own.
_LARGE_DECODERS, _SMALL_DECODERS = threading.Semaphore(1), threading.Semaphore(4)
# glibc gives blocks of over 32 MB back to the system. Pillow's usual 16 stay with each thread.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]

# Pillow warns from 89 megapixels, and has one limit for the whole process. A program's own stands.
if Image.MAX_IMAGE_PIXELS == 2**30 // 12:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS


@dataclass(frozen=True, eq=False)
class Photo:
    image: Image.Image  # upright RGB, reduced to about what the models can use
    size: tuple[int, int]  # width and height of the upright photo as given
    original: bytes = field(default=b"", repr=False)  # a file with the detail that `image` lacks

    @cached_property
    def key(self) -> bytes:
        """Equal for equal pixels."""
        return hashlib.sha256(str(self.image.size).encode() + self.image.tobytes()).digest()

    @cached_property
    def sharp_key(self) -> bytes:
        """Equal only if the detail is equal too."""
        return hashlib.sha256(self.key + self.original).digest()

    @cached_property
    def flaw(self) -> quality.Flaw | None:
        return quality.flaw(self.image)

    def sharp(self) -> "Photo":
        """With the detail that small print needs. Few photos are read, so it is decoded on need."""
        return _opened(self.original, READING_SIDE) if self.original else self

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
            return _reduced(_upright(source, source.size, READING_SIDE))
        content = _content(source)
        if len(content) > KEPT_BYTES:
            return _reduced(_opened(content, READING_SIDE))
        photo = _opened(content, WORKING_SIDE)
        return photo if photo.image.size == photo.size else replace(photo, original=content)
    except InputError:
        raise
    except UnidentifiedImageError as error:
        raise InputError(
            f"This file is not an image that I can read ({', '.join(FORMATS)}), or it is cut off."
        ) from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(_too_many_pixels()) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"The photo is damaged or cut off: {error}") from error


def _content(source: str | os.PathLike[str] | bytes) -> bytes:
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
    return source


def _reduced(sharp: Photo) -> Photo:
    """The detail is kept as a JPEG, which takes a tenth of the memory."""
    if (size := _working_size(sharp.image.size, WORKING_SIDE)) == sharp.image.size:
        return sharp
    sharp.image.save(detail := io.BytesIO(), "JPEG", quality=90)
    return Photo(srgb(sharp.image, size), sharp.size, detail.getvalue())


def _opened(content: bytes, side: int) -> Photo:
    try:
        return _decoded(content, side)
    except OSError:
        if whole := _without_end_marker(content, side):
            return whole
        raise


def _decoded(content: bytes, side: int) -> Photo:
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    _check_pixels(image)
    size = image.size
    image.draft("RGB", _working_size(size, side))  # a JPEG decodes straight to a smaller size
    width, height = size if image.info.get("progressive") else image.size  # but this is held whole
    with _LARGE_DECODERS if width * height > LARGE else _SMALL_DECODERS, closing(image):
        return _upright(image, size, side)


def _without_end_marker(content: bytes, side: int) -> Photo | None:
    """The photo, if this is a JPEG that lacks nothing else.

    libjpeg makes up whatever is missing before an end marker. So two different fillers are put
    after the data, and the picture is whole if neither shows in it.
    """
    if not content.startswith(b"\xff\xd8"):
        return None
    with suppress(OSError):
        progressive = Image.open(io.BytesIO(content), formats=["JPEG"]).info.get("progressive")
        if progressive and not _has_every_scan(content):
            return None
        data, end = content.removesuffix(JPEG_END[:1]), JPEG_END if progressive else b""
        one, other = (_decoded(data + filler * 32 + end, side) for filler in (b"\0", b"\xaa"))
        if one.key == other.key:
            return one
    return None


def _has_every_scan(content: bytes) -> bool:
    """Whether a progressive JPEG has begun on the last bit of all 64 coefficients of each colour."""
    finished: dict[int, set[int]] = {}
    for scan in JPEG_SCAN.finditer(content):
        first, last, bits = scan[2]
        if first == 0 < last:  # not progressive: the thumbnail's
            continue
        for component in scan[1][2::2]:
            done = finished.setdefault(component, set())
            done.update(() if bits & 0x0F else range(first, last + 1))
    return all(len(done) == 64 for done in finished.values())


def _too_many_pixels() -> str:
    return f"The photo is larger than the limit of {MAX_PIXELS // 10**6} megapixels."


def _check_pixels(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(_too_many_pixels())
    if not image.width * image.height:
        raise InputError("The photo has no pixels.")


def _working_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    scale = min(1, side / min(size), WORKING_LENGTH / max(size))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _upright(image: Image.Image, size: tuple[int, int], side: int) -> Photo:
    """Reduce first and rotate after: rotating 50 megapixels costs more than the answer."""
    image.load()  # TIFF and HEIF turn themselves upright here, and drop the tag
    if image.format == "TIFF":
        size = image.size
    orientation = _orientation(image)
    small = srgb(image, _working_size(size, side))
    small.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(small, in_place=True)
    return Photo(small, (size[1], size[0]) if orientation in (5, 6, 7, 8) else size)


def _orientation(image: Image.Image) -> int:
    """Upright, if the EXIF cannot be read: the picture does not depend on it."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Pillow's parser raises many kinds
        return 1
