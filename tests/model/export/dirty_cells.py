"""Columns as people write them, and what can go wrong with a later cell."""

# ruff: noqa: RUF001

import unicodedata
from datetime import datetime, timedelta

WORDS = [
    ["Part time", "Self-employed", "clerk", "Owner\u2019s son", "etc.."],
    ["İzmir", "Istanbul", "Iğdır", "Çorum", "izmir"],
    ["Straße", "Köln", "Été", "São Paulo", "Łódź"],
    ["Москва", "Нижний Новгород", "Йошкар-Ола", "Київ", "Щёлково", "Хабаровск"],
    ["Βόλος", "Αθήνα", "ΣΕΡΡΕΣ"],
    ["東京", "大阪", "서울", "カタカナ"],
    ["दिल्ली", "القاهرة", "กรุงเทพ", "Hà Nội"],
    ["1", "2", "3+", "yes"],
]
NUMBERS = [
    "{:.2f}",
    "{:,.1f}",
    "${:,.2f}",
    "(${:,.2f})",
    "{:.1f}%",
    "{:.1f} kg",
    "{:,.2f} €,",  # the last comma stands for a decimal comma
    "{:_.1f} руб,",
    "{:.0f}-",
    "<{:.0f}",
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d %B %Y",
    "%b %d, %Y",
    "%m.%Y",
    "%Y-%m",
    "%Y-%m-%dT%H:%M:%S-05:00",
    "%Y-%m-%d %H:%M:%S",
    "%m/%d/%Y %I:%M %p",
]
TIMES = ["%H:%M", "%I:%M:%S %p", "%d days %H:%M:%S", "1%H:%M:%S", "%M:%S.25"]
STRAYS = [
    *("", " ", "NA", "n/a", "NULL", "?", "-", ".", "none", "None", "nan", "inf", "-Infinity"),
    *("true", "FALSE", "0", "0.5", "1,5", "1,234", "1.234", "1,2,345", "1_000", "0x1F", "1e3"),
    *(
        "1e99",
        "+-1",
        "12%",
        "$5",
        "5 lb",
        "١٢",
        "\uff11\uff12",
        "unknown",
        "Unknown ",
        "-999",
        "-999.0",
    ),
    *("2024-02-30", "2023-02-29", "2024-02-29", "9999-12-31", "2024-13-01", "31/02/2024"),
    *("2024-01-31 25:61", "2024-01-31 soon", "45322", "12:75", "24:00", "13:00 am", "-1:30"),
    *("Мурманск", "Zürich", "#DIV/0!", "#N/A"),
]
SLIPS = [
    str.upper,
    str.lower,
    str.title,
    lambda cell: f" {cell}  ",
    lambda cell: cell + ".",
    lambda cell: cell + "..",
    lambda cell: cell + "\t",
    lambda cell: cell + "\r",
    lambda cell: cell + "\u00a0",
    lambda cell: "\ufeff" + cell,
    lambda cell: cell + "x",
    lambda cell: cell + "0",
    lambda cell: "-" + cell,
    lambda cell: cell[1:],
    lambda cell: cell[:-1],
    lambda cell: cell.replace(" ", "  "),
    lambda cell: cell.replace(" ", "   "),
    lambda cell: cell.replace(" ", "\u00a0"),
    lambda cell: cell.replace(" ", ""),
    lambda cell: cell.replace("-", "\u2013"),
    lambda cell: cell.replace("\u2019", "'"),
    lambda cell: cell.replace("0", "O", 1),
    lambda cell: cell.replace("0", "", 1),
    lambda cell: cell.translate(str.maketrans(".,", ",.")),
    lambda cell: cell.translate({code: code + 0xFEE0 for code in range(0x41, 0x7B)}),
    lambda cell: unicodedata.normalize("NFD", cell),
]


def training_columns(random):
    """The cells of one column in each style."""
    yield from ([*words, random.choice(words).upper(), "n/a"] for words in WORDS)
    for style in NUMBERS:
        # Only some cells have a mark of a negative number or of a limit.
        styles = [style, *[style.strip("()-<")] * 5] * 4
        sizes = [random.uniform(1, 9) * 10 ** (place % 7) for place in range(len(styles))]
        yield [_number(*pair) for pair in zip(styles, sizes, strict=True)]
    for style in DATES + TIMES:
        seconds = [random.randrange(30 * 365 * 86_400) for _ in range(12)]
        yield [f"{datetime(1995, 1, 1) + timedelta(seconds=own):{style}}" for own in seconds]


def _number(style, size):
    text = style.removesuffix(",").format(size)
    return text.translate(str.maketrans(".,_", ",. ")) if style.endswith(",") else text


def later_cells(random, cells, count):
    """Strays, and training cells with a slip that changes them."""
    slipped = sorted({slip(cell) for cell in cells[:7] for slip in SLIPS} - set(cells))
    return [cell for own in (STRAYS, slipped) for cell in random.sample(own, min(count, len(own)))]
