"""What calamine leaves out of a sheet, found in its XML.

That is error cells, formulas without a value, padding zeros and the sheet's extent. Regular
expressions find them, since an XML parser in Python would take longer than all the rest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from xml.etree import ElementTree
from zipfile import ZipFile

from gpcore.tables.cells import UNSAVED, TableError

MAX_EMPTY_CELLS = 30_000_000  # between A1 and the last value; calamine holds each in memory
_PIECE_BYTES = 4 * 2**20
# A cell that has content: its column's letters and its row's number.
_CELL = rb'<(?:\w+:)?c(?=\s)%s[^>]*?\sr="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)'
_VALUE = rb"(?:<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?)?\s*<(?:\w+:)?v>([^<]+)"
# A formula's cell: its attributes, and its saved value if it has one.
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(\s[^>]*)(?<!/)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</(?:\w+:)?f>)"
    rb"\s*(?:<(?:\w+:)?(?:v|is)\b[^>]*(?<!/)>(?:<(?:\w+:)?t\b[^>]*>)?([^<]*))?"
)
_TEXT_TYPE = re.compile(rb'\st="(?:str|inlineStr)"')  # whose value may well be empty
_REFERENCE = re.compile(rb'\sr="([A-Z]*)(\d+)"')
_TAG = re.compile(rb"(<(?:\w+:)?(row|c))(?=[\s/>])([^>]*>)")
_UNPLACED_CELL = re.compile(rb'<(?:\w+:)?c(?=[\s/>])(?![^>]*\sr=")')


class SheetXml:
    def __init__(self, archive: ZipFile, name: str) -> None:
        self._archive = archive
        sheet = next(s for s in self._all("xl/workbook.xml", "sheet") if s["name"] == name)
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        links = self._all("xl/_rels/workbook.xml.rels", "Relationship")
        target = next(link["Target"] for link in links if link["Id"] == key)
        self._member = target[1:] if target.startswith("/") else f"xl/{target}"

    def row_widths(self) -> list[int]:
        """How many cells each of its first rows holds, of those that hold any."""
        rows = Counter(row for _, row in re.findall(_CELL % b"", next(self._pieces(), b"")))
        return list(rows.values())

    def shown_cells(self) -> dict[int, dict[int, str]]:
        """By row and column from 0, the text of errors such as #DIV/0! and codes such as 00501.

        A formula without a saved value is `UNSAVED`. Refuses a sheet whose values are too far
        apart to load.
        """
        shown: dict[int, dict[int, str]] = defaultdict(dict)
        kinds = {b't="e"': 0} | {b's="%d"' % style: n for style, n in self._padded_styles()}
        filled, last_row, columns = 0, 0, {b"A"}
        unsaved: list[tuple[int, int]] = []
        zeros, computed = unsaved.copy(), False
        for piece in self._pieces():
            has_formula = b"<f" in piece or b":f" in piece
            for attributes, value in _FORMULA.findall(piece) if has_formula else ():
                computed |= value not in (b"", b"0")
                if value == b"0" or not (value or _TEXT_TYPE.search(attributes)):
                    letters, row = _REFERENCE.findall(attributes)[0]
                    (zeros if value else unsaved).append((int(row) - 1, _position(letters)))
            if cells := re.findall(_CELL % b"", piece):
                filled, last_row = filled + len(cells), int(cells[-1][1])
                columns.update(letters for letters, _ in cells)
            for attribute, digits in kinds.items():
                if attribute in piece:
                    number = rb'(?![^>]*\st="[^n])' if digits else b""
                    only = rb"(?=[^>]*\s%s)%s" % (attribute, number)
                    for letters, row, value in re.findall(_CELL % only + rb"\s*" + _VALUE, piece):
                        if value.isdigit() or not digits:
                            shown[int(row) - 1][_position(letters)] = value.decode().zfill(digits)
        # XlsxWriter saves 0 for every formula, and asks the spreadsheet to compute them on opening.
        settings = self._all("xl/workbook.xml", "calcPr")
        if not computed and any(own.get("fullCalcOnLoad") in ("1", "true") for own in settings):
            unsaved += zeros
        for index, position in unsaved:
            shown[index][position] = UNSAVED
        last_column = max(columns, key=_position)
        if last_row * (_position(last_column) + 1) - filled > max(MAX_EMPTY_CELLS, 5 * filled):
            raise TableError(
                f"the sheet has values as far as column {last_column.decode()} and row "
                f"{last_row}, and is nearly empty in between. Clear the cells outside the table."
            )
        return shown

    def _padded_styles(self) -> Iterator[tuple[int, int]]:
        """Each style whose number format is several zeros, and how many."""
        if "xl/styles.xml" in self._archive.namelist():
            formats = self._all("xl/styles.xml", "numFmt")
            codes = {format["numFmtId"]: format["formatCode"] for format in reversed(formats)}
            for index, style in enumerate(self._all("xl/styles.xml", "cellXfs/{*}xf")):
                if re.fullmatch("00+", code := codes.get(style.get("numFmtId", ""), "")):
                    yield index, len(code)

    def _all(self, member: str, tag: str) -> list[dict[str, str]]:
        root = ElementTree.fromstring(self._archive.read(member))
        return [element.attrib for element in root.iterfind(f".//{{*}}{tag}")]

    def _pieces(self) -> Iterator[bytes]:
        """The XML, cut between rows, and with a reference in every cell."""
        places = _Places()
        with self._archive.open(self._member) as file:
            rest = b""
            while more := file.read(_PIECE_BYTES):
                piece, end, rest = (rest + more).rpartition(b"row>")
                piece += end
                yield places.fill_in(piece)


class _Places:
    """A row or a cell may lack its reference, and then follows the one before it."""

    def __init__(self) -> None:
        self._row, self._column = 0, -1

    def fill_in(self, piece: bytes) -> bytes:
        usual = 0 < piece.count(b'<c r="') == piece.count(b"<c ") + piece.count(b"<c>")
        if (usual and b"<c/>" not in piece) or not _UNPLACED_CELL.search(piece):
            return piece
        return _TAG.sub(self._placed, piece)

    def _placed(self, tag: re.Match[bytes]) -> bytes:
        start, name, rest = tag.groups()
        given = _REFERENCE.search(rest)
        if name == b"row":
            self._row, self._column = int(given[2]) if given else self._row + 1, -1
            return tag[0]
        self._column = _position(given[1]) if given else self._column + 1
        reference = b' r="%s%d"' % (_letters(self._column), self._row)
        return tag[0] if given else start + reference + rest


def _letters(position: int) -> bytes:
    return (_letters(position // 26 - 1) if position >= 26 else b"") + bytes([65 + position % 26])


def _position(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0) - 1
