"""Encodings, JSON Lines, Parquet, and the limits on size."""

import gzip
import io
import json
import re
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import calibkit as ck
from booktools.address import ROOT
from booktools.notebooks import python_fences
from calibkit.reading import tables

pytestmark = pytest.mark.filterwarnings("error")

KANA = "label,prediction,confidence\nワ,ロ,0.9\nロ,ワ,0.8\nワ,ワ,0.7\nア,ア,0.9\nカ,カ,0.6\n"
POLISH = "label;łoś;źrebię;żółw\nłoś;0,7;0,2;0,1\nźrebię;0,1;0,8;0,1\nżółw;0,2;0,1;0,7\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
PAGE = (ROOT / "chapters/file-formats.md").read_text(encoding="utf-8")


def test_a_stated_encoding_is_used(read):
    assert read(KANA.encode("cp932"), encoding="cp932")[1].tolist() == [0, 0, 1, 1, 1]
    assert read(POLISH.encode("cp1250"), encoding="cp1250").classes == ["łoś", "źrebię", "żółw"]
    assert read(POLISH.encode("utf-8-sig"), encoding="utf-8")[1].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (KANA.encode("cp932"), {}),
        (POLISH.encode("cp1250"), {}),
        (POLISH.encode("cp1250"), {"encoding": "utf-8"}),
        (POLISH.encode("utf-16")[:-1], {}),
        ("żółw;p\n1;0,9".encode("cp1250"), {"label": "żółw"}),
        ("label,p_a,p_é\na,0.9,0.1".encode("cp1252"), {}),
        ('{"label": "é", "prob": 0.9}\n{"label": "a", "prob": 0.2}'.encode("cp1252"), {}),
    ],
)
def test_a_name_that_did_not_decode_is_a_question(read, content, options):
    with pytest.raises(ValueError, match="encoding="):
        read(content, **options)


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "mac_roman"])
def test_a_note_in_any_encoding_does_not_matter(read, encoding):
    note = bytes([0x81, 0x90]).decode(encoding)  # these bytes are no UTF-8
    result = read(f"label,prob,note\n0,0.2,{note}\n1,0.9,\n".encode(encoding))
    assert result[0].tolist() == [0.2, 0.9]
    record = f'{{"label": 0, "prob": 0.2, "note": "{note}"}}'
    assert read(record.encode(encoding))[0].tolist() == [0.2]


@given(
    names=st.sampled_from([["a", "b"], ["café", "thé"], ["£5", "€5"], ["犬", "猫"], ["😀", "😡"]]),
    title=st.sampled_from(["", "# ", "*** 3 ***\n", "Été\n", "\n"]),
    encoding=st.sampled_from(UNICODE),
    rows=st.integers(1, 9),
)
def test_unicode_needs_no_argument(read, names, title, encoding, rows):
    a, b = names
    content = f"{title}label;{a};{b}\n" + f"{a};90%;10%\n{b};20%;80%\n" * rows
    assert read(content.encode(encoding)).classes == names


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows), "mine.jsonl"


def as_parquet(rows):
    return pd.DataFrame(rows).to_parquet(), "mine.parquet"


def as_json(rows):
    return json.dumps(rows, indent=1), "mine.json"


@pytest.mark.parametrize("save", [as_json_lines, as_json, as_parquet])
def test_records_are_read_in_each_layout(read, save):
    scores, labels = read(*save([{"label": 1, "prob": 0.7}, {"label": 0, "prob": 0.3}]))
    assert scores.tolist() == [0.7, 0.3] and labels.tolist() == [1, 0]

    extras = [{"ids": [1], "meta": {"a": 1}, "options": ["x", "y"]}, {"ids": [1, 2]}]
    rows = [{"label": 1, "logits": [0.1, -np.inf]}, {"label": 0, "logits": [2.5, 1e-320]}]
    scores, labels = read(*save([row | extra for row, extra in zip(rows, extras)]))
    assert scores.tolist() == [row["logits"] for row in rows] and labels.tolist() == [1, 0]

    rows = [{"label": a, "prediction": b, "confidence": 0.7} for a, b in ["AA", "BC", "CB"]]
    assert read(*save(rows))[1].tolist() == [1, 0, 0]
    scores, labels = read(*save([{"label": [1], "prob": [0.7]}, {"label": [0], "prob": [0.3]}]))
    assert scores.tolist() == [0.7, 0.3] and labels.tolist() == [1, 0]
    rows = [{"correct": right, "confidence": 0.7} for right in [True, False]]
    assert read(*save(rows))[1].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"label": 1, "p": [0.5,', "Row 3 is not JSON Lines"),
        ("[1, 2]", "Row 3 is not JSON Lines"),
        ('{"p": [0.5, 0.5]}', "Row 3, column 'label', is empty"),
        ('{"label": 1, "p": [0.5, null]}', "Row 3, column 'p_1', is empty"),
        ('{"label": 1, "p": [0.5, 0.25, 0.25]}', "'p' holds a list.*no flat table"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(read, line, message):
    with pytest.raises(ValueError, match=message):
        read('{"label": 0, "p": [0.9, 0.1]}\n\n' + line, "mine.jsonl")


def test_one_record_is_one_row(read):
    assert read('{"label": 0, "logits": [-0.3, 2.1]}')[0].tolist() == [[-0.3, 2.1]]


def test_a_header_may_be_longer_than_the_csv_modules_limit_on_a_cell(read):
    names = [letter * 50_000 for letter in "abc"]
    assert read(f"{';'.join(names)};prob;label\n1;1;1;0,2;0")[0].tolist() == [0.2]


def test_parquet_says_what_is_missing_and_when_it_is_cut_short(read, monkeypatch):
    content, name = as_parquet([{"label": 0, "prob": 0.7}])
    with pytest.raises(ValueError, match="corrupted"):
        read(content[:-20], name)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match="pyarrow"):
        read(content, name)


TWO = pd.DataFrame({"label": [1, 0], "prob": [0.8, 0.3]})


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_text_may_be_packed(tmp_path, suffix):
    TWO.to_csv(path := tmp_path / f"mine.csv.{suffix}")
    assert [part.tolist() for part in ck.read_predictions(path)] == [[0.8, 0.3], [1, 0]]
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match="cut short"):
        ck.read_predictions(path)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TWO.to_json(), {}),
        (json.dumps(TWO.to_dict("list")), {}),
        ('"sick" "risk"\n1 0.8\n0 0.3\n', {"label": "sick"}),
    ],
)
def test_json_columns_and_spaces_are_read(read, content, options):
    assert [part.tolist() for part in read(content, **options)] == [[0.8, 0.3], [1, 0]]


@pytest.mark.parametrize(
    "content",
    [
        '{"target": 0, "answers": [["-0.2", "yes"], ["-2.1", "no"]]}\n' * 2,
        '{"doc": {"label": 0}, "result": {"prob": 0.2}}\n' * 2,
        '{"model": "a", "results": [{"label": 0, "prob": 0.2}, {"label": 1, "prob": 0.7}]}',
        "@relation mine\n@attribute prob numeric\n@attribute class {0,1}\n@data\n0.2,0\n",
        gzip.compress(b"RDX3\nX\n" + bytes([0, 0, 0, 3]) * 9, mtime=0),
        "<?xml version='1.0'?><rows><row label='1' prob='0.8'/></rows>",
    ],
    ids=["lists", "records", "one document", "ARFF", "RData", "XML"],
)
def test_what_is_no_flat_table_is_sent_to_the_recipes(read, content):
    with pytest.raises(ValueError, match='no flat table.*"Recipes"'):
        read(content)


@pytest.mark.parametrize("cell", ["XFD1", "XFD7"])
def test_a_stray_cell_far_to_the_right_does_not_widen_every_row(read, monkeypatch, cell):
    book = openpyxl.Workbook()
    for row in [("label", "prob"), *[(0, 0.2), (1, 0.7)] * 50]:
        book.active.append(row)
    book.active[cell] = "stray"
    book.save(file := io.BytesIO())
    monkeypatch.setitem(tables.LIMITS, "cells", 1000)
    assert read(file.getvalue(), "mine.xlsx", label="label")[1].sum() == 50


def test_the_header_and_a_title_are_not_counted_as_rows(read, monkeypatch):
    monkeypatch.setitem(tables.LIMITS, "rows", 2)
    assert len(read("Title\n" + TWO.to_csv())[1]) == 2


def saved_as(suffix):
    table, file = pd.DataFrame({"label": [0, 1] * 50, "prob": 0.25}), io.BytesIO()
    {
        "csv": table.to_csv,
        "jsonl": lambda file: table.to_json(file, orient="records", lines=True),
        "parquet": table.to_parquet,
        "xlsx": table.to_excel,
        "npz": lambda file: np.savez(file, **table),
    }[suffix](file)
    return file.getvalue(), f"mine.{suffix}"


@pytest.mark.parametrize(
    ("suffix", "unit"),
    [("csv", "bytes of text"), ("jsonl", "bytes of JSON"), ("xlsx", "bytes of workbook")]
    + [("parquet", "bytes"), ("npz", "bytes")]
    + [(s, u) for s in ["csv", "jsonl", "parquet", "xlsx", "npz"] for u in ["rows", "cells"]],
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, suffix, unit):
    assert read(*saved_as(suffix))[1].sum() == 50
    monkeypatch.setitem(tables.LIMITS, unit, 99)
    with pytest.raises(ValueError, match=f"over 99 {unit}"):
        read(*saved_as(suffix))


def test_a_small_file_that_would_fill_the_memory_is_refused_unread(read, monkeypatch):
    with pytest.raises(ValueError, match="over 100,000,000 cells"):
        read("label," + ",".join(f"p{k}" for k in range(1000)) + "\n0" * 10**6)
    monkeypatch.setitem(tables.LIMITS, "bytes", 1000)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("labels.npy", bytes(10_000))
    with pytest.raises(ValueError, match="over 1,000 bytes"):
        read(file.getvalue())


def test_the_reference_page_runs_and_states_the_limits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(python_fences(PAGE)), {})
    shown = "".join(re.findall(r"```text\n(.*?)```", PAGE, re.S))
    assert shown and capsys.readouterr().out.split() == shown.split()
    size = {"GB": 10**9, "MB": 10**6, "million": 10**6}
    rows = PAGE.partition("## Size")[2].partition("\n\nPast")[0]
    stated = {int(n) * size[unit] for n, unit in re.findall(r"(\d+) (GB|MB|million)", rows)}
    assert stated == set(tables.LIMITS.values())
