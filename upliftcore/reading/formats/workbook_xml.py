"""A look through a workbook's XML, for what the Excel library cannot be left to meet by itself."""

import io
import re
import zipfile
from collections.abc import Iterator

import polars as pl

from upliftcore.reading import limits
from upliftcore.reading.cells.columns import UNSAVED
from upliftcore.reading.formats.delimited import unsupported

_TAG = r"(?:\w+:)?"
_FORMULA = rf"""\s*(?:<{_TAG}f\b[^>]*/>|<{_TAG}f\b[^>]*>[^<]*</{_TAG}f>)\s*"""
# The library empties a cell with an error, and fails on newer ones such as #SPILL!. #N/A is left, as a blank.
_ERROR = rf"""\st=["']e["']([^>]*>(?:{_FORMULA})?\s*<{_TAG}v>#(?:[^N]|N[^/]))"""
_CELL = rf"""<({_TAG})c(\s+r=["']\w+["'])?"""
_NOT_TEXT = r"""(?:\s+(?:t=["'][nbe]["']|[^t\s>][\w:]*=["'][^"']*["']))*\s*>"""  # empty text is a saved value
_UNSAVED = rf"{_CELL}(?:[^>/]*>{_FORMULA}|{_NOT_TEXT}{_FORMULA}<{_TAG}v\s*(?:/>|></{_TAG}v>)\s*)</{_TAG}c>"
# A number in one of the columns that are filled in for {}.
_NUMBER = (
    rf"""<({_TAG})c(\s+r=["']({{}})\d+["'])(?:\s+(?:t=["']n["']|s=["']\d+["']))*\s*>"""
    rf"""(?:{_FORMULA})?\s*<{_TAG}v>(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)</{_TAG}v>\s*</{_TAG}c>"""
)
_SAVED_ZERO = rf"{_CELL}[^>/]*>{_FORMULA}<{_TAG}v>0</{_TAG}v>\s*</{_TAG}c>"


def prepared(content: bytes) -> bytes:
    """The workbook, with errors and formulas that have no saved value turned into text that can be reported.

    The library reads no number formats, so percentages become text too: 10%, as the sheet shows it, and not 0.1.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        index = next((name for name in archive.namelist() if name.lower().endswith("workbook.xml")), None)
        if index is None:
            raise unsupported("a zip archive or another kind of document")
        _check_size(archive, len(content))
        # Programs that cannot work out formulas store 0 for each, and ask Excel to work them out on opening.
        zero_is_unsaved = re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", archive.read(index))
        unsaved = [_UNSAVED, _SAVED_ZERO] if zero_is_unsaved and not _has_results(archive) else [_UNSAVED]
        percent = _percent_cells(archive)
        if not percent and not any(xml.str.contains("|".join([_ERROR, *unsaved])).any() for xml in _sheets(archive)):
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as mended:
            for part in archive.infolist():
                with mended.open(part.filename, "w") as stream:
                    for xml in _stretches(archive, part):
                        xml = xml.str.replace_all(_ERROR, ' t="str"${1}')
                        for cell in unsaved:
                            xml = xml.str.replace_all(
                                cell, f'<${{1}}c${{2}} t="str"><${{1}}v>{UNSAVED}</${{1}}v></${{1}}c>'
                            )
                        text = xml.item()
                        if part.filename in percent:
                            text = re.sub(percent[part.filename], _as_percent, text)
                        stream.write(text.encode("latin-1"))
        return copy.getvalue()


def _percent_cells(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet with columns whose every number is formatted as a percentage, a pattern for those numbers."""
    styles, found = _percent_styles(archive), {}
    for part in _parts(archive, "sheet") if styles else ():
        percent, other = set[str](), set[str]()
        for xml in _stretches(archive, part):
            cells = xml.str.extract_all(_NUMBER.format("[A-Z]+")).explode().drop_nulls()
            column = cells.str.extract(_NUMBER.format("[A-Z]+"), 3)
            is_percent = cells.str.extract(r"""\ss=["'](\d+)""").is_in(styles).fill_null(False)
            percent.update(column.filter(is_percent).unique())
            other.update(column.filter(~is_percent & ~cells.str.contains("v>0</")).unique())
        if columns := percent - other:
            found[part.filename] = _NUMBER.format("|".join(columns))
    return found


def _percent_styles(archive: zipfile.ZipFile) -> list[str]:
    """The numbers of the cell styles that show a percentage. Formats 9 and 10 are built in."""
    xml = "".join(one.item() for part in _parts(archive, "styles") for one in _stretches(archive, part))
    own = re.findall(r'numFmtId="(\d+)" formatCode="([^"<]*)"', xml)
    formats = {"9", "10", *(key for key, code in own if "%" in re.sub(r"&quot;.*?&quot;|[\\_*].", "", code))}
    styles = re.findall(rf"<{_TAG}xf\b([^<>]*)>", "".join(xml.split("cellXfs")[1:2]))
    return [str(i) for i, style in enumerate(styles) if formats & {*re.findall(r'numFmtId="(\d+)"', style)}]


def _as_percent(cell: re.Match[str]) -> str:
    tag, place, _, value = cell.groups()
    number = re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", f"{100 * float(value):.15g}")  # 1.2340 is never 1,234
    return f'<{tag}c{place} t="str"><{tag}v>{number}%</{tag}v></{tag}c>'


def _has_results(archive: zipfile.ZipFile) -> bool:
    """Whether any formula has a value other than 0, which shows that they were worked out."""
    return any(xml.str.contains(rf"{_FORMULA}<{_TAG}v>(?:[^0<]|0[^<])").any() for xml in _sheets(archive))


def _check_size(archive: zipfile.ZipFile, stored: int) -> None:
    """Refuse a workbook that would fill the memory: by its XML, by far-flung cells, or by a long text used often."""
    size = sum(part.file_size for part in archive.infolist())
    limits.check_size(stored, size, limits.MAX_UPLOAD_BYTES)
    lengths = pl.Series(dtype=pl.Int64)
    for part in _parts(archive, "sharedstrings"):
        for xml in _stretches(archive, part):
            found = xml.str.extract_all(rf"(?s)<{_TAG}si\b(?:[^>]*/>|.*?</{_TAG}si>)").explode()
            lengths = pl.concat([lengths, found.drop_nulls().str.len_bytes().cast(pl.Int64)])
    for part in _parts(archive, "sheet"):
        rows = columns = filled = 0
        for xml in _stretches(archive, part):
            places = xml.str.extract_all(r"""\sr=["'][A-Z]+[0-9]+["'][^>/]*>""").explode().drop_nulls()
            letters = places.str.slice(4, 8).str.extract("^[A-Z]+", 0).unique()
            columns = max([columns, *map(_column_number, letters)])
            rows = max([rows, *places.str.extract("[0-9]+", 0).cast(pl.Float64).top_k(1)])
            filled += len(places)
            uses = xml.str.extract_all(rf"""t=["']s["'][^>]*>\s*<{_TAG}v>[0-9]{{1,9}}""").explode().drop_nulls()
            shared = uses.str.extract("[0-9]+$", 0).cast(pl.Int64)
            size += int(lengths.gather(shared.filter(shared < len(lengths))).sum())
        limits.check_sheet(rows, columns, filled)
    limits.check_size(stored, size, limits.MAX_UPLOAD_BYTES)


def _parts(archive: zipfile.ZipFile, kind: str) -> list[zipfile.ZipInfo]:
    return [part for part in archive.infolist() if re.search(rf"(?i){kind}.*\.xml$", part.filename)]


def _sheets(archive: zipfile.ZipFile) -> Iterator[pl.Series]:
    return (xml for part in _parts(archive, "sheet") for xml in _stretches(archive, part))


def _stretches(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[pl.Series]:
    """A part's XML in stretches that end with a whole row or shared text."""
    with archive.open(part) as stream:
        rest = b""
        while chunk := stream.read(limits.MAX_LINE_CHARACTERS):
            chunk = rest + chunk
            end = max(chunk.rfind(b"row>") + 4, chunk.rfind(b"si>") + 3)
            end = end if end > 3 else len(chunk)
            rest = chunk[end:]
            yield pl.Series([chunk[:end].decode("latin-1")])
        yield pl.Series([rest.decode("latin-1")])


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
