"""A cell as a name or as a number, and which names are one class."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from calibkit.basics.arrays import Floats, Ints

UNDECODED = "\\udc"  # how `text` begins a byte that the encoding did not explain
NOT_FLAT = (
    "This is no flat table, with a row an example and a number in each cell. The book's page "
    '"Recipes" shows how to make one with pandas. Pass that DataFrame in place of the file.'
)


def text(cell: Any) -> str:
    """A cell as a name, the same for 3, 3.0, " 3 " and np.savetxt's 3.000e+00. If empty, ""."""
    name = cell.decode(errors="surrogateescape") if isinstance(cell, bytes) else str(cell)
    name = unicodedata.normalize("NFC", name.strip().encode(errors="backslashreplace").decode())
    if re.fullmatch(r"-?\d(\.\d+)?[eE][-+]\d\d", name):
        name = str(float(name))
    if whole := re.fullmatch(r"([-+]?[0-9]+)([.,]0*)?", name):
        return str(int(whole[1]))
    return "" if pd.isna(cell) is True else name


def positions(wanted: Iterable[str], names: Iterable[str]) -> Ints:
    """Where each is among the names, or -1. Case and a last 0 count only if the names need it."""
    codes, distinct = pd.factorize(np.array(list(wanted), object))
    asked, known = list(distinct), list(names)
    unpadded = partial(re.sub, r"^(-?\d+)[.,](\d+?)0*$", r"\1.\2")
    if all(len(set(map(unpadded, side))) == len(set(side)) for side in (asked, known)):
        asked, known = list(map(unpadded, asked)), list(map(unpadded, known))
    fold = str.casefold if len(set(map(str.casefold, known))) == len(known) else str
    place = {fold(name): k for k, name in enumerate(known)}
    return np.array([place.get(fold(name), -1) for name in asked], np.intp)[codes]


def choose(name: str, names: Iterable[Any], what: str = "column") -> str:
    """The column or sheet that the user has named, as the file spells it."""
    if (k := positions([text(name)], map(text, names))[0]) < 0:
        raise ValueError(f"There is no {what} {name!r}. Choose from {listed(names)}.")
    return str(list(names)[k])


def is_whole(names: Iterable[str]) -> bool:
    return all(re.fullmatch(r"-?\d+", name) for name in names)


def listed(names: Iterable[str]) -> str:
    shown = list(map(repr, names))
    return ", ".join(shown if len(shown) <= 30 else [*shown[:15], "...", *shown[-10:]])


def number(cell: Any) -> float:
    """A cell as a number, without its percent sign, or NaN."""
    try:
        return float(str(cell).strip().removesuffix("%").replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return np.nan


def refuse_cells(column: pd.Series, bad: Any, problem: str) -> None:
    """Name the first bad cell, if there is one."""
    if len(rows := np.flatnonzero(bad)):
        i = int(rows[0])
        cell = str(column.iloc[i])[:80] if text(column.iloc[i]) else ""
        found = f"holds {cell!r}, which {problem}" if cell else "is empty. Mend or remove that row."
        raise ValueError(f"Row {column.index[i]}, column {column.name!r}, {found}")


def refuse_nested(table: pd.DataFrame) -> None:
    """Refuse cells that hold lists or records, or such things written out as text."""
    for name, cell in table.iloc[0].items():
        if re.match(r"(tensor\(|array\()?[\[{]", str(cell)):
            raise ValueError(f"Column {name!r} holds a list or a record in each cell. {NOT_FLAT}")


def names_in(column: pd.Series) -> pd.Series:
    """A column of classes, as text."""
    refuse_cells(column, column.map(pd.api.types.is_list_like), f"is no class. {NOT_FLAT}")
    names = column.map(cache(text)).astype(object)
    refuse_cells(column, names == "", "")
    return names


def numbers_in(column: pd.Series, signs: bool) -> Floats:
    """A column of scores, as floats. With `signs`, each cell must have a percent sign."""
    if column.dtype.kind in "fiu" and not signs and column.notna().all():
        return column.to_numpy(None if column.dtype.kind == "f" else float)
    refuse_nested(column.to_frame())
    values = np.array([number(cell) for cell in column])
    refuse_cells(column, np.isnan(values), "is not a number. Mend or remove that row.")
    sign, point, comma = (np.array([mark in str(cell) for cell in column]) for mark in "%.,")
    refuse_cells(column, ~sign & (signs or sign.any()), "lacks the % of other scores.")
    refuse_cells(column, comma & point.any(), "has a comma where others have a decimal point.")
    return values
