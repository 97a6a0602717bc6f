"""Receipts, labels, screens and signs, drawn for the tests."""

from PIL import Image, ImageDraw, ImageFont

RECEIPT = [
    "GREEN VALLEY MARKET",
    "12 Harbour Road",
    ("Date: 14/03/2024", "10:42"),
    ("Milk", "3.50"),
    ("Bread", "4.25"),
    ("Coffee", "16.12"),
    ("Subtotal", "23.87"),
    ("Tax", "1.91"),
    ("TOTAL", "25.78"),
    ("Cash", "30.00"),
    ("Change", "4.22"),
    "Thank you",
]
LABEL = [
    "AMOXICILLIN 500 mg",
    "Take one capsule three times a day",
    "",
    "Warning: do not take if you are",
    "allergic to penicillin.",
    "",
    "Store below 25 degrees",
    "Keep away from light",
    "Riverside Pharmacy",
    "21 capsules",
]


def page(rows, width=620, letters=30):
    """A pair is a row of two columns."""
    step = round(1.6 * letters)
    image = Image.new("RGB", (width, step * (len(rows) + 2)), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(letters)
    for index, row in enumerate(rows, 1):
        left, right = (row, "") if isinstance(row, str) else row
        draw.text((40, step * index), left, "black", font)
        draw.text((width - 40, step * index), right, "black", font, "ra")
    return image


def signs(*texts):
    """Boards on posts, side by side in a field."""
    image = Image.new("RGB", (400 * len(texts), 500), "skyblue")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 380, image.width, 500), "olivedrab")
    for index, text in enumerate(texts):
        x = 200 + 400 * index
        draw.rectangle((x - 7, 200, x + 7, 450), "gray")
        draw.rounded_rectangle((x - 140, 100, x + 140, 230), 14, "darkgreen", "white", 6)
        draw.text((x, 165), text, "white", ImageFont.load_default(44), "mm")
    return image
