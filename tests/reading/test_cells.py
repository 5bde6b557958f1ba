"""No two distinct class names ever merge: they are read apart, or the file is refused."""

import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("error")

# Within a family, some careless step makes the names alike.
FAMILIES = [
    ["1.1", "1.10", "1.100", "1,1"],
    ["1000", "1e3", "1E3", "1_000"],
    ["9007199254740992", "9007199254740993", "0.5"],
    ["TRUE", "True", "true"],
    ["inf", "Inf", "Infinity"],
    ["Maß", "Mass", "MASS"],
    ["5%", "5", "5 %"],
    ["メ", "ロ", "チ", "ヂ"],
    ["C", "C#", "C++"],
    ["sea lion", "sea_lion", "sealion"],
]
ONE_NUMBER = ["250", "250.0", "250.00", "0250", "+250", "2.5e+02"]


def class_names(families):
    one = st.sampled_from(families).flatmap(lambda f: st.sets(st.sampled_from(f), min_size=2))
    return st.lists(one, min_size=1, max_size=2).map(lambda sets: sorted(set().union(*sets)))


def saved(table, form):
    if form == "jsonl":
        return table.to_json(orient="records", lines=True), "mine.jsonl"
    if form == "xlsx":
        table.to_excel(file := io.BytesIO(), index=False)
        return file.getvalue(), "mine.xlsx"
    return table.to_csv(sep=form, index=False), "mine.csv"


forms = st.sampled_from([",", ";", "jsonl", "xlsx"])


@settings(max_examples=80)
@given(class_names(FAMILIES), forms)
def test_each_name_keeps_its_own_column(read, names, form):
    table = pd.DataFrame(
        {name: [0.75 * (name == n) + 0.25 / len(names) for n in names] for name in names}
    )
    result = read(*saved(table.assign(label=names), form), label="label")
    assert [result.classes[k] for k in result[1]] == names
    assert result[0].argmax(axis=1).tolist() == result[1].tolist()


@settings(max_examples=80)
@given(class_names([*FAMILIES, ONE_NUMBER]), forms, st.data())
def test_a_prediction_is_right_only_if_it_is_the_label(read, names, form, data):
    guesses = data.draw(st.permutations(names) | st.tuples(*[st.sampled_from(names)] * len(names)))
    table = pd.DataFrame({"label": names, "guess": guesses, "confidence": 0.9})
    try:
        _, correct = read(*saved(table, form), prediction="guess")
    except ValueError as error:
        assert "alike" in str(error) or "is never in" in str(error)
        assert set(guesses) != set(names) or len(set(names) & set(ONE_NUMBER)) > 1
    else:
        assert correct.tolist() == [int(a == b) for a, b in zip(names, guesses)]


def test_two_spellings_of_a_whole_number_are_a_question(read):
    with pytest.raises(ValueError, match="Row 3.*'250.0'.*may or may not be its label"):
        read("label,pred,conf\n250,250,0.9\n250,250.0,0.8\n7,7,0.7\n9,9,0.7")
    assert read("label,pred,conf\n250,250.0,0.9\n7,9.0,0.7\n9,7.0,0.7")[1].tolist() == [1, 0, 0]


def test_an_accent_stored_in_two_ways_is_one_class(read):
    content = "label,pred,conf\ncaf\u00e9,caf\u00e9,0.9\ncafe\u0301,caf\u00e9,0.8\nb,b,0.7"
    assert read(content)[1].tolist() == [1, 1, 1]


def test_a_code_without_a_column_is_not_given_its_twins(read):
    with pytest.raises(ValueError, match="Row 3.*'1.10'.*none of the classes"):
        read("label,1.1,2.5\n1.1,0.9,0.1\n1.10,0.8,0.2\n2.5,0.3,0.7", classes=[1.1, 2.5])
