"""A file, as people really save it, as a table. Its index is the row as an editor numbers it."""

import csv
import io
import json
import re
import zipfile
import zlib
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from calibkit.reading.cells import NOT_FLAT, choose, text
from calibkit.reading.columns import Wanted

LIMITS = {  # so that 12 GB of memory will do
    "bytes": 2 * 10**9,
    "bytes of text": 10**9,
    "bytes of JSON": 25 * 10**7,
    "bytes of workbook": 10**8,
    "rows": 10**7,
    "cells": 10**8,
}
UNEVEN = "Look for a stray separator or quote, or a decimal comma."
HEAD = 50  # the header must be among this many first rows


def read(name: Any, wanted: Wanted, sheet: str | None, encoding: str | None) -> pd.DataFrame:
    path = Path(name).expanduser()
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if start == b"PAR1":
            return read_parquet(path)
        if start == b"PK\x03\x04" and path.suffix != ".zip":
            return read_archive(path, wanted, sheet)
        with get_handle(path, "rb", compression="infer", is_text=False) as unpacked:
            return read_text(unpacked.handle.read(LIMITS["bytes of text"] + 1), wanted, encoding)
    except (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError):  # the last is for bad XML
        raise ValueError("The file is damaged or cut short. Save or copy it again.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise ValueError(f"{str(error).strip()}. {UNEVEN}") from None


def refuse_large(size: int, unit: str) -> None:
    if size > LIMITS[unit]:
        raise ValueError(
            f"It holds over {LIMITS[unit]:,} {unit}, which is the limit. Take a sample of the "
            'rows, or use np.save and then np.load(path, mmap_mode="r").'
        )


def read_text(raw: bytes, wanted: Wanted, encoding: str | None) -> pd.DataFrame:
    refuse_large(len(raw), "bytes of text")
    content = raw.decode(encoding or json.detect_encoding(raw), "surrogateescape")
    content = content.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    content = re.sub(r"(?s)\A```\w*(\n.*)```", r"\1", content).rstrip()  # a chat's code fence
    if not content:
        raise ValueError("The file is empty. Save or copy it again.")
    if re.match(r"(//.*)?\s*(\[\s*)?\{", content):
        refuse_large(len(raw), "bytes of JSON")
        return read_json(content)
    return read_csv(content.encode(errors="backslashreplace"), wanted)


def split(line: str, sep: str) -> list[str]:
    """The cells of a line. np.savetxt starts its header with "# "."""
    cells = csv.reader([line.removeprefix("# ").strip(" ")], delimiter=sep, skipinitialspace=True)
    return next(cells) if sep in line else [line]


def find_header(lines: list[str], wanted: Wanted) -> tuple[int, str]:
    """The header's line, and the separator: whichever one sets the labels' name apart."""
    for i, line in enumerate(lines):
        if found := [sep for sep in ",;\t|" if wanted.is_header(split(line, sep))]:
            return i, max(found, key=line.count)
    if re.search(r"(?im)\0|^@attribute|\A<[?!h]", "\n".join(lines)):  # binary, ARFF, XML, HTML
        raise ValueError(NOT_FLAT)
    # Spaces part the words of a title too, so they come last, and the next row must be as long.
    for i, (cells, below) in enumerate(pairwise(split(line, " ") for line in lines)):
        if wanted.is_header(cells) and len(below) >= len(cells):
            return i, " "
    raise wanted.missing(max((split(line, sep) for line in lines for sep in ",;\t|"), key=len))


def read_csv(content: bytes, wanted: Wanted) -> pd.DataFrame:
    lines = content.split(b"\n", HEAD + 1)  # the last holds all the rest
    head = [line.decode() for line in lines[: HEAD + 1]]
    i, sep = find_header(head, wanted)
    header, below = split(head[i], sep), "\n".join(head[i + 1 :])
    if below.startswith(f'"1"{sep}') and len(split(head[i + 1], sep)) == len(header) + 1:
        header.insert(0, "")  # R's write.table gives its row names no column name
    rows = content.count(b"\n") - i
    refuse_large(rows, "rows")
    refuse_large(rows * len(header), "cells")
    body = pd.read_csv(
        io.BytesIO(b"\n" * (i + 1) + b"\n".join(lines[i + 1 :])),  # pandas counts the blank lines
        sep=sep,
        decimal="," if sep != "," and re.search(r"\d,\d", below) else ".",
        names=range(len(header) + 1),  # a spare column, for a trailing separator
        dtype={k: object for k, name in enumerate(header) if wanted.holds_classes(name)},
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        keep_default_na=False,  # "NA" can be a class
        na_values=[""],
    )
    body.index += 1
    if row := body.pop(body.columns[-1]).first_valid_index():
        raise ValueError(f"Row {row!s} has more cells than the header. {UNEVEN}")
    return body.set_axis(header, axis=1)


def read_json(content: str) -> pd.DataFrame:
    """Not by pd.read_json, which rounds numbers and would not say which line is broken."""
    with suppress(ValueError, TypeError):  # a list of records, or an object of columns
        whole = json.loads(content)
        is_one_record = isinstance(whole, dict) and any(map(np.isscalar, whole.values()))
        return pd.DataFrame([whole] if is_one_record else whole, dtype=object)
    rows = {}
    for number, line in enumerate(content.split("\n"), 1):
        try:
            rows[number] = {**json.loads(line.strip() or "{}")}
        except (ValueError, TypeError):
            raise ValueError(f"Row {number} is not JSON Lines, nor the file valid JSON.") from None
    refuse_large(len(rows) * len(set().union(*rows.values())), "cells")
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object)


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet  # optional, so it is imported only for such a file

    groups = parquet.read_metadata(path).to_dict()["row_groups"]
    chunks = [chunk for group in groups for chunk in group["columns"]]
    refuse_large(sum(chunk["num_values"] for chunk in chunks), "cells")
    refuse_large(sum(chunk["total_uncompressed_size"] for chunk in chunks), "bytes")
    return pd.read_parquet(path)


def read_archive(path: Path, wanted: Wanted, sheet: str | None) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        names, size = archive.namelist(), sum(member.file_size for member in archive.infolist())
    if "xl/workbook.xml" in names:
        refuse_large(size, "bytes of workbook")
        return read_workbook(path, wanted, sheet)
    refuse_large(size, "bytes")
    if not all(name.endswith(".npy") for name in names):
        raise ValueError(NOT_FLAT)
    try:
        with np.load(path, allow_pickle=False) as saved:
            arrays = {name: np.atleast_1d(array) for name, array in saved.items()}
    except ValueError:
        raise ValueError("Pickles are never loaded. Save names with .astype(str).") from None
    refuse_large(sum(a.size for a in arrays.values() if a.dtype.kind != "f"), "cells")
    rows = next((a.size for name, a in arrays.items() if wanted.is_label(name)), -1)
    parts = {name: pd.DataFrame(a) for name, a in arrays.items() if len(a) == rows and a.ndim < 3}
    if len(parts) < 2:
        shapes = {name: array.shape for name, array in arrays.items()}
        raise ValueError(f"Expected n labels, named by label=, and n rows of scores, not {shapes}.")
    names = [f"{z}_{k}" if part.size > rows else z for z, part in parts.items() for k in part]
    return pd.concat(parts.values(), axis=1).set_axis(names, axis=1)


def read_workbook(path: Path, wanted: Wanted, sheet: str | None) -> pd.DataFrame:
    """Row by row, since pd.read_excel would pad every row out to a stray cell far to the right."""
    found = {}
    with pd.ExcelFile(io.BytesIO(path.read_bytes()), engine="openpyxl") as file:
        for name in [choose(sheet, file.sheet_names, "sheet")] if sheet else file.sheet_names:
            file.book[name].reset_dimensions()
            rows = enumerate(file.book[name].values, 1)
            for _, cells in islice(rows, HEAD):
                if wanted.is_header(cells):
                    header = {k: cell for k, cell in enumerate(cells) if cell is not None}
                    body = {i: {k: row[k] for k in header if k < len(row)} for i, row in rows}
                    found[name] = header, body
    if not found:
        raise wanted.missing(file.sheet_names)
    if len(found) > 1:
        raise ValueError(f"The sheets {list(found)} all hold labels. Choose one with sheet=.")
    [(header, body)] = found.values()
    refuse_large(len(body) * len(header), "cells")
    return pd.DataFrame(list(body.values()), list(body), [*header], object).rename(columns=header)


def tidied(table: pd.DataFrame) -> pd.DataFrame:
    """Without empty rows or nameless columns, such as an index, and with one value in a cell."""
    names = table.columns.map(text)
    table = table.set_axis(names, axis=1).dropna(how="all").loc[:, names != ""]
    if table.empty:
        raise ValueError("There are no rows below the header.")
    refuse_large(len(table), "rows")
    table = pd.concat([spread(column) for _, column in table.items()], axis=1)
    if twice := list(table.columns[table.columns.duplicated()]):
        raise ValueError(f"Two columns are called {twice[0]!r}. Rename or remove one.")
    return table


def spread(column: pd.Series) -> pd.Series | pd.DataFrame:
    """A column `z` with K numbers in each cell becomes the columns z_0, z_1, ..."""
    with suppress(ValueError, TypeError):
        if np.ndim(column.iloc[0]) == 1:
            part, name = pd.DataFrame(np.array(list(column)), column.index), str(column.name)
            return part[0].rename(name) if part.size == len(part) else part.add_prefix(f"{name}_")
    return column
