"""Files of predictions give the right scores and labels, or an error that says what to do."""

import copy
import pickle
from csv import QUOTE_NONNUMERIC

import numpy as np
import pandas as pd
import pytest

import calibkit as ck

SCORES = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.25, 0.5], [0.5, 0.125, 0.375]]
LABELS = [0, 1, 2, 1]
CLEAN = "p0,p1,p2,label\n0.7,0.2,0.1,0\n0.1,0.6,0.3,1\n0.25,0.25,0.5,2\n0.5,0.125,0.375,1\n"
PETS = ["bird", "cat", "dog"]

pytestmark = pytest.mark.filterwarnings("error")


def frame(columns=("p0", "p1", "p2"), names=(0, 1, 2), scale=1, **extra):
    table = pd.DataFrame(scale * np.array(SCORES), columns=list(columns))
    return table.assign(label=[names[k] for k in LABELS], **extra)


def csv(*args, **options):
    return frame(*args, **options).to_csv(index=False)


def lines(text):
    return text.replace(" / ", "\n")


def assert_clean(result):
    scores, labels = result
    np.testing.assert_allclose(scores, SCORES, rtol=1e-15)
    assert labels.tolist() == LABELS


SAVED = {
    "clean": CLEAN,
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": frame().to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    "Windows-1252": csv(note="café").encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n  \n",
    "title": 'Model "B, run 3\nExported,today\n\n' + CLEAN,
    "np.savetxt": "# " + CLEAN.replace(",1\n", ",1.000000000000000000e+00\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "index": frame().to_csv(),
    "index, twice": frame(**{"Unnamed: 0": range(4)}).to_csv(),
    "other columns": csv(id=range(4), age=[3.5, 4, 5, 6], x1=0.5, x2=0.5, text="a, b"),
    "other order": frame().iloc[:, [3, 2, 0, 1]].to_csv(index=False),
    "prediction and confidence": csv(pred=[0, 1, 2, 0], confidence=[0.7, 0.6, 0.5, 0.5]),
    "bare numbers": frame([0, 1, 2]).to_csv(),
    "from 1, labels from 1": csv(["p1", "p2", "p3"], [1, 2, 3]),
    "R's write.csv": frame().rename(index=lambda i: str(i + 1)).to_csv(quoting=QUOTE_NONNUMERIC),
    "tidymodels": csv([f".pred_{pet}" for pet in PETS], PETS, **{".pred_class": "cat", ".row": 3}),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "R's write.table": '"p0" "p1" "p2" "label"\n'
    + frame().set_axis(list("1234")).to_csv(sep=" ", header=False, quoting=QUOTE_NONNUMERIC),
    "lined up with spaces": frame().to_string(index=False),
    "a class that starts with #": csv(*2 * [["#a", "b", "c"]]),
    "one split and equal weights": csv(split="test", weight=1),
    "a NUL in a note": csv(note="a").replace(",a", ",a\0"),
    "copied with its code fence": f"```csv\n{CLEAN}```\n",
    "JSON Lines with CR": frame().to_json(orient="records", lines=True).replace("\n", "\r"),
    "half stars": csv(["0.5", "1.0", "1.5"], [0.5, 1, 1.5]),
    "an index that could be a class": frame([1, 2, 3], [1, 2, 3]).to_csv(index_label="0"),
    "a class called id": csv(["en", "id", "pt"], ["en", "id", "pt"]),
    "names that hold a score's word": csv(*2 * [["high risk", "low risk", "p"]]),
    "any numbers that the labels use": csv(["p_-1", "p_3", "p_70"], [-1, 3, 70]),
    "names": csv(PETS, PETS),
    "names and an id": csv(PETS, PETS, image_id=range(4), patientID=range(4)),
    "names in another case": csv(["Bird", "CAT", "dog"], PETS),
    "names that differ by case": csv(["A", "a", "b"], ["A", "a", "b"]),
    "names that look missing": csv(["NA", "None", "null"], ["NA", "None", "null"]),
    "accents as macOS stores them": csv(["a", "caf\u00e9", "d"], ["a", "cafe\u0301", "d"]),
    "names that end in a percent sign": csv(*2 * [["10%", "20%", "5%"]]),
    "and after a score's word": csv(["p_10%", "p_20%", "p_5%"], ["10%", "20%", "5%"]),
    "codes that are one number": csv(*2 * [["1.1", "1.10", "2.5"]]),
    "labels from np.savetxt": csv(["0.5", "1", "1.5"], [f"{k / 2:.18e}" for k in (1, 2, 3)]),
    "names with signs": csv(["$5", "<b>", "c d"], ["$5", "<b>", "c d"]),
    **{
        pattern: csv([pattern.format(pet) for pet in PETS], PETS)
        for pattern in [
            "prob_{}",
            "P({})",
            "{} score",
            ".pred_{}",
            "p-{}",
            "prob_class_{}",
            "y_prob_{}",
        ]
    },
    "percent signs": frame(scale=100).to_csv(index=False, float_format="%g %%"),
    "percent in the header": csv(["p0 (%)", "p1 (%)", "p2 (%)"], scale=100),
    "labels with a last 0": csv(["0.5", "1.5", "2.5"], ["0.50", "1.50", "2.50"]),
    "a class called id, after a score's word": csv(["p_en", "p_id", "p_pt"], ["en", "id", "pt"]),
    "the predicted class's index": csv(PETS, PETS, pred_idx=[0, 1, 2, 0]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, way):
    assert_clean(read(SAVED[way]))


def test_p10_comes_after_p9_and_the_result_says_which_class_is_which(read):
    table = pd.DataFrame(np.eye(10), columns=[f"p{k}" for k in range(1, 11)])
    result = read(table.sort_index(axis=1).assign(y_true=range(1, 11)).to_csv())
    np.testing.assert_array_equal(result[0], np.eye(10))
    assert result[1].tolist() == list(range(10))
    assert result.columns == list(table) and result.classes == [str(k) for k in range(1, 11)]
    assert copy.deepcopy(result).classes == result.classes


def test_logits_come_back_to_the_last_digit_with_their_masks(read):
    logits = np.random.default_rng(0).normal(size=(30, 4))
    logits[3, 2] = -np.inf
    table = pd.DataFrame(logits).add_prefix("logit_").assign(target=0)
    np.testing.assert_array_equal(read(table.to_csv())[0], logits)
    np.testing.assert_array_equal(read(table.to_csv(sep=";", decimal=","))[0], logits)


def test_a_class_name_is_drawn_as_it_is_written(read):
    result = read(csv(*2 * [["$1 to $\\5", "<b>", "c"]]))
    ax = ck.reliability_diagram(*result, title=result.classes[0])
    ax.figure.canvas.draw()  # read as a formula, this name would raise an error
    assert "$1 to $\\5" in [panel.get_title() for panel in ax.figure.axes]


def test_a_class_that_no_label_mentions_keeps_its_column(read):
    assert read(csv([f"p_{pet}" for pet in PETS], ["bird", "cat", "cat"])).classes == PETS
    with pytest.raises(ValueError, match="'bird', 'cat', 'dog' hold the scores.*scores="):
        read(csv(PETS, ["bird", "cat", "cat"]))
    assert read(csv(PETS, ["bird", "cat", "cat"]), scores=PETS).classes == PETS
    assert read(csv(PETS, ["bird", "cat", "cat"]), classes=PETS)[0].shape == (4, 3)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (csv(names=PETS), "classes=", {"classes": PETS}),
        (csv(names=[10, 20, 30]), "classes=", {"classes": [10, 20, 30]}),
        (csv(PETS), "scores=", {"classes": PETS}),
        (csv(PETS, PETS, p_bird=1, p_cat=0, p_dog=0), "scores=", {"scores": PETS}),
        (csv(probability=0.5), "scores=", {"scores": ["p0", "p1", "p2"]}),
        (csv(["z", "m", "a"]), "scores=", {"scores": ["z", "m", "a"]}),
        (csv(["p_z", "p_m", "p_a"]), "classes=", {"classes": ["z", "m", "a"]}),
        (csv(PETS, PETS, age=40.5), "'age' hold the scores", {"classes": PETS}),
        (csv(names=[1, 2, 3]), "classes=", {"classes": range(1, 4)}),
        (csv(["p1", "p2", "p3"]), "classes=", {"classes": range(3)}),
        (csv(species=[2, 1, 0, 0]), "'label' or 'species'.*label=", {"label": "label"}),
        (csv(weight=[60, 70, 80, 90]), "weights or counts.*ignore=", {"ignore": "weight"}),
        (csv(part=["train", "train", "val", "test"]), "into sets", {"ignore": ["part"]}),
        (
            csv(["p_a", "p_b", "p_c"], "abc", p_max=0.7),
            "'p_max'",
            {"scores": ["p_a", "p_b", "p_c"]},
        ),
        (csv(logit0=1.5, logit1=2.5, logit2=0.5), "scores=", {"scores": "p"}),
        (csv(scale=100), "percent=True", {"percent": True}),
        (csv(target=0), "'label', 'target'.*label=", {"label": "Label"}),
        (CLEAN.replace("label", "animal"), "label=", {"label": "animal"}),
    ],
)
def test_an_ambiguous_file_names_the_argument_that_settles_it(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_clean(read(content, **options))


def test_labels_that_could_start_at_0_or_1_are_not_guessed(read):
    content = csv(["p1", "p2", "p3"], [1, 2, 2])
    with pytest.raises(ValueError, match="from 0 or from 1.*classes="):
        read(content)
    assert read(content, classes=range(3))[1].tolist() == [1, 2, 2, 2]
    assert read(content, classes=range(1, 4))[1].tolist() == [0, 1, 1, 1]


def test_classes_puts_named_columns_in_the_models_order(read):
    scores, labels = read(csv(PETS, PETS), classes=PETS[::-1])
    assert_clean((scores[:, ::-1], 2 - labels))
    with pytest.raises(ValueError, match="do not match classes="):
        read(csv(PETS, PETS), classes=PETS[::-1], scores=PETS)


def classifier(classes, rows=600):
    """A simulated model's logits, mostly right, and the labels."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, classes)) + 3 * np.eye(classes)[labels], labels


def test_numbers_sorted_as_text_get_a_warning_and_can_be_put_right(read):
    logits, labels = classifier(12)
    folders = sorted(map(str, range(12)))  # 0, 1, 10, 11, 2, ..., as an image loader sorts them
    content = pd.DataFrame(logits).assign(label=np.array(folders)[labels]).to_csv()
    with pytest.warns(ck.CalibrationWarning, match="mixed up"):
        read(content)
    with pytest.raises(ValueError, match="do not match classes="):
        read(content, classes=folders)
    assert read(content, classes=folders, scores=range(12))[1].tolist() == labels.tolist()


def test_two_swapped_columns_among_ten_get_a_warning(read):
    logits, labels = classifier(10)
    read(pd.DataFrame(logits).assign(label=labels).to_csv())
    with pytest.warns(ck.CalibrationWarning, match="'[37]' are taken for '[37]'"):
        read(pd.DataFrame(logits, columns=list("0127456389")).assign(label=labels).to_csv())


def test_labels_that_agree_with_every_prediction_get_a_warning_unless_named(read):
    logits, _ = classifier(3)
    content = pd.DataFrame(logits).assign(label=logits.argmax(axis=1)).to_csv()
    with pytest.warns(ck.CalibrationWarning, match="No row is wrong.*label="):
        read(content)
    read(content, label="label")


def test_a_score_for_the_wrong_class_gets_a_warning(read):
    logits, labels = classifier(2)
    with pytest.warns(ck.CalibrationWarning, match="mixed up"):
        read(pd.DataFrame({"prob": ck.softmax(logits)[:, 0], "label": labels}).to_csv())


@pytest.mark.parametrize("classes", [2, 10, 300])
def test_top_classes_from_0_with_labels_from_1_are_a_question(read, classes):
    logits, labels = classifier(classes, rows=3000)
    table = pd.DataFrame({"label": labels + 1, "pred": logits.argmax(axis=1), "confidence": 0.9})
    with pytest.raises(ValueError, match=f"'{classes}', which is never in 'pred'"):
        read(table.to_csv())


@pytest.mark.parametrize("name", ["cifar100-lenet", "reuters-dan", "sst5-lstm"])
def test_weak_and_lopsided_networks_get_no_false_alarm(tmp_path, name):
    run = ck.load_run(name)
    np.savez(tmp_path / "mine.npz", logits=run.val_logits, labels=run.val_labels)
    logits, labels = ck.read_predictions(tmp_path / "mine.npz")
    assert np.array_equal(logits, run.val_logits) and np.array_equal(labels, run.val_labels)


def test_percentages_rounded_too_far_to_sum_to_100_do_not_pass_for_logits(read):
    logits, labels = classifier(150)
    whole = (100 * ck.softmax(logits)).round()
    content = pd.DataFrame(whole).assign(label=labels).to_csv()
    with pytest.raises(ValueError, match="percent=True"):
        read(content)
    np.testing.assert_array_equal(read(content, percent=True)[0], whole / 100)


@pytest.mark.parametrize(
    ("content", "options", "positive"),
    [
        ("score,label / 0.9,1 / 0.2,0 / 0.6,0", {}, "1"),
        ("id,y_pred,y_true / 1,0.9,1 / 2,0.2,-1 / 3,0.6,-1", {}, "1"),
        ("risk,outcome,age / 90%,Yes,50 / 20%,no,60 / 60%,NO,70", {}, "yes"),
        ("Churn Probability,actual / 0.9,TRUE / 0.2,FALSE / 0.6,FALSE", {}, "true"),
        ("prob (%),label / 90,1 / 20,0 / 60,0", {}, "1"),
        ("prob,label / 90,1 / 20,0 / 60,0", {"percent": True}, "1"),
        ("p_spam,label / 0.9,spam / 0.2,ham / 0.6,ham", {}, "spam"),
        ("p0,label / 0.9,0 / 0.2,1 / 0.6,1", {}, "0"),
        ("score,label / 0.9,ham / 0.2,spam / 0.6,spam", {"classes": ["spam", "ham"]}, "ham"),
        ("score,label,pred / 0.9,1,1 / 0.2,0,0 / 0.6,0,1", {}, "1"),
        ("conf,label,pred / 0.9,1,1 / 0.2,0,0 / 0.6,0,1", {"classes": [0, 1]}, "1"),
        ("score,label / 0.9,1 / 0.2,0 / 0.6,0", {"classes": ["ham", "spam"]}, "spam"),
        ("A,B,obs / 0.9,0.1,1 / 0.2,0.1,0 / 0.6,0.1,0", {"scores": "A"}, "1"),
        ("confidence,correct / 0.9,True / 0.2,False / 0.6,False", {}, "correct"),
        ("true_label,pred_label,confidence / 3,3,0.9 / 1,7,0.2 / 7,1.0,0.6", {}, "correct"),
        ("label,prediction,score / Cat,cat,0.9 / Dog,eel,0.2 / Eel,dog,0.6", {}, "correct"),
        ("label,guess,p / a,a,0.9 / a,A,0.2 / A,a,0.6", {"prediction": "guess"}, "correct"),
    ],
)
def test_one_score_is_paired_with_the_event_that_it_is_for(read, content, options, positive):
    result = read(lines(content), **options)
    assert result[0].tolist() == [0.9, 0.2, 0.6] and result[1].tolist() == [1, 0, 0]
    assert result.classes[1] == positive


def test_a_binary_top_class_file_gives_correctness(read):
    scores, correct = read(lines("label,pred,conf / 0,0,0.9 / 0,1,0.8 / 1,1,0.95 / 1,0,0.6"))
    assert scores.tolist() == [0.9, 0.8, 0.95, 0.6] and correct.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("T\n\n" + CLEAN.replace("0.6", ""), "mine.csv: Row 5, column 'p1', is empty"),
        (
            CLEAN.replace("\n0.1,0.6", "\n\n0.1,n/a"),
            "Row 4, column 'p1', holds 'n/a'.*not a number",
        ),
        (CLEAN.replace("0.6", "NaN"), "Row 3, column 'p1'"),
        (CLEAN.replace("0.6", "60%"), "Row 2, column 'p1'.*lacks the %"),
        (CLEAN.replace("0.6", '"1,234"'), "Row 3, column 'p1'.*comma"),
        (CLEAN.replace("0.6", '"0.6'), "inside string.*stray separator or quote"),
        (CLEAN.replace("0.6", "0,6"), "Row 3 has more cells"),
        (CLEAN.replace("0.1,0.6", "0,1,0,6"), "line 3.*decimal comma"),
        (CLEAN.replace(".", ","), "line 2.*decimal comma"),
        (CLEAN.replace(",2\n", ",\n"), "Row 4, column 'label', is empty"),
        (CLEAN.replace(",2\n", ",-100\n"), "Row 4, column 'label', holds '-100'"),
        (CLEAN + "1.55,1.175,1.275,Total\n", "Row 6.*'Total'"),
        (CLEAN.replace("p2", "p1"), "Two columns are called 'p1'"),
        (CLEAN.replace("p2", "p3"), "Row 4.*none of the classes"),
        (CLEAN.partition("\n")[2], "Cannot find the true classes"),
        ("p0,p1,label\n", "no rows"),
        ("", "file is empty"),
        (CLEAN.replace("0.6", "6"), r"row 3, column 'p1'.*percent="),
        ("label,pred,conf / a,a,0.9 / b c,b_c,0.8 / d,d,0.7", "Row 3.*'b c'.*is never in"),
        ("id,label / 0,0 / 1,1", "scores="),
        ("0,label / 0.9,1 / 0.2,0", "scores="),
        ('{"label": 0, "prob": 0.2} / {"label": [0, 1], "prob": 0.7}', "Row 2.*no flat table"),
        ("class_weight,label / 0.9,0 / 0.1,1", "scores="),
        ("p0,p1,p2,label / 0.9,0.1,,0 / 0.2,0.8,,1", "Row 2, column 'p2', is empty"),
        ("score,label / 0.9,spam / 0.2,ham", "Which class"),
        ("score,label / 0.9,2 / 0.2,1", "Which class"),
        ("p_no,label / 0.9,0 / 0.2,1", "Which class"),
        ("score,label / 0.9,POSITIVE / 0.8,NEGATIVE", "Which class"),  # perhaps no truth at all
        ("score,label / 0.9,0 / 0.2,1 / 0.3,2", "Row 4.*two classes only"),
        ("score,label / 90,1 / 20,0", "percent=True"),
        ("score %,label / 0.9,1 / 0.2,0", "percent=False"),
        ("score,label,pred / 0.9,1,1 / 0.6,0,1", "classes=.*prediction="),
        ("conf,label,pred / 0.9,1,1 / 0.2,0,0", "classes=.*prediction="),
        ("score,label,pred / 0.9,1,1 / 0.2,0,0 / 0.1,9,0", "Row 4.*two classes only"),
        ("p_a,label,pred / 0.9,a,a / 0.2,b,b / 0.1,c,c", "Row 4.*two classes only"),
        ("p_true,label,pred / 0.9,a,a / 0.2,b,b / 0.1,c,c", "Which class"),
        ("label,pred,conf / a,A,0.9 / A,A,0.8 / b,c,0.7", "is never in"),
        ("label,pred,conf / a,a,0.9 / a,A,0.8 / b,b,0.7", "Row 3.*may or may not be its label"),
        ("label,pred,conf / cat,0,0.9 / dog,1,0.8", "Row 2.*is never in"),
        ("label,pred,conf / 0,0,0.9 / -100,1,0.8 / 2,2,0.7", "Row 3.*is never in"),
        ("label,pred,conf / a,a,0.9 / #N/A,b,0.8 / c,c,0.7", "Row 3.*is never in"),
        ("label,pred,conf / a,a,0.9 / b,b,0.8 / c,c,0.7 / unlabeled,a,0.9", "Row 5.*'unlabeled'"),
        ("label,pred,conf / 0,0,0.9 / 1,1,0.8 / 2,2,0.7 / 255,1,0.9", "Row 5.*'255'.*is never in"),
        ("label,pred,conf / 1,1,0.9 / 2,2,0.8 / 3,3,0.7 / 0,1,0.9", "Row 5.*'0'.*is never in"),
        ("label,pred,conf / oak,oak,0.9 / o?k,oak,0.8 / elm,elm,0.7", "Row 3.*is never in"),
        ("label,pred,conf / a,a,0.9 / b,b,0.8 / b,error,0.7", "Row 4, column 'pred'.*is never in"),
        ("label,pred,prob / 1,1,0.8 / 0,0,0.9 / 1,0,0.4 / 0,0,0.7", "classes=.*prediction="),
        ("class,died,prob / 0,1,0.8 / 1,0,0.3 / 0,0,0.1", "'class' or 'died'.*label="),
        ("class,died,prob / 0,yes,0.8 / 1,no,0.3 / 0,no,0.1", "'class' or 'died'.*label="),
        ("score,forest,label / 0.1,0.8,1 / 0.6,0.3,0", "'score', 'forest'.*scores="),
        ("split,prob,label / val,0.8,1 / test,0.3,0", "'split' part the rows"),
        ("n,prob,label / 300,0.8,1 / 100,0.3,0", "'n' hold weights or counts"),
        ("prob,label / 0.8,1 / -0.3,0", "Row 3.*is no probability"),
        ("risk,label / 80%,1 / 130%,0", "Row 3.*is no probability"),
        ("logit,label / 0.8,1 / 0.3,0", "called logits.*inputs="),
        ("logprob,label / -0.8,1 / -0.3,0", "no logit.*np.exp"),
        ("label,pred,conf / 0,0,0.9 / 1,1,-0.8 / 2,2,0.7", "Row 3.*no confidence"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause_and_the_place(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(lines(content))


def test_a_workbook_is_read_from_the_sheet_that_has_labels(tmp_path):
    path = tmp_path / "mine.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["run 3"]}).to_excel(book, sheet_name="notes")
        frame([0, 1, 2]).to_excel(book, sheet_name="val", startrow=2, startcol=1)
    assert_clean(ck.read_predictions(path))
    with pd.ExcelWriter(path, mode="a") as book:
        frame(p1=[0.2, "?", 0.25, 0.125]).to_excel(book, sheet_name="test", startrow=2)
    with pytest.raises(ValueError, match="sheet="):
        ck.read_predictions(path)
    assert_clean(ck.read_predictions(path, sheet="val"))
    with pytest.raises(ValueError, match="Row 5, column 'p1'"):
        ck.read_predictions(path, sheet="test")
    frame(p2=None).iloc[:, [3, 0, 1, 2]].to_excel(path)
    with pytest.raises(ValueError, match="Row 2, column 'p2', is empty"):
        ck.read_predictions(path)


def test_arrays_are_found_by_name_and_keep_their_precision(tmp_path):
    path = tmp_path / "mine.npz"
    np.savez(path, ids=range(4), logits=np.float32(SCORES), labels=np.c_[LABELS], epoch=3)
    scores, labels = ck.read_predictions(path)
    np.testing.assert_array_equal(scores, np.float32(SCORES), strict=True)
    assert labels.tolist() == LABELS
    np.savez(path, val_z=SCORES, val_y=LABELS, test_z=SCORES[:2], test_y=LABELS[:2])
    assert_clean(ck.read_predictions(path, label="val_y", scores="val_z"))
    np.savez(path, logits=SCORES, labels=LABELS[:3])
    with pytest.raises(ValueError, match=r"\(4, 3\).*\(3,\)"):
        ck.read_predictions(path)


@pytest.mark.parametrize("options", [{}, {"scores": "probs"}])
@pytest.mark.parametrize("cell", [list, np.array, "tensor({})".format])
def test_a_list_in_each_cell_is_named_as_the_cause(read, cell, options):
    table = pd.DataFrame({"label": LABELS, "probs": [cell(row) for row in SCORES]})
    with pytest.raises(ValueError, match="'probs' holds a list.*no flat table"):
        read(table.to_csv(), **options)


def test_pickles_foreign_files_and_cut_files_are_refused(tmp_path, read):
    path = tmp_path / "mine.npz"
    np.savez(path, logits=SCORES, labels=np.array(LABELS, object))
    with pytest.raises(ValueError, match="Pickles are never loaded"):
        ck.read_predictions(path)
    with pytest.raises(ValueError, match="cut short"):
        read(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="no flat table"):
        read(pickle.dumps(frame()))


@pytest.mark.parametrize(
    ("header", "pick"),
    [
        ("gbmpredprobs,credit_score", "gbmpredprobs"),
        ("xgb,credit_score", "xgb"),
        ("gbmprob,score", "gbmprob"),
    ],
)
def test_a_feature_called_a_score_is_not_taken_for_the_models(read, header, pick):
    content = lines(f"{header},label / 0.1,0.45,0 / 0.8,0.62,1")
    with pytest.raises(ValueError, match=f"Cannot tell which of .*score', '{pick}' hold"):
        read(content)
    assert read(content, scores=pick)[0].tolist() == [0.1, 0.8]


def test_two_models_are_not_taken_for_two_classes(read):
    content = "prob_forest,prob_boost,label\n" + "0.1,0.3,0\n" * 40 + "0.4,0.3,1\n"
    with pytest.raises(ValueError, match="do not sum to 1.*one model's columns"):
        read(content, scores=["prob_forest", "prob_boost"])


@pytest.mark.parametrize(("label", "named"), [(None, "true classes"), ("sick_labl", "'sick_labl'")])
def test_without_labels_the_columns_are_listed(read, label, named):
    header = [*(f"measurement_{k}" for k in range(16)), "prob", "sick_label"]
    with pytest.raises(ValueError, match=f"{named} among {', '.join(map(repr, header))}"):
        read("Ward 3\n" + ";".join(header) + "\n" + "1,5;" * 17 + "0", label=label)


def test_a_question_about_a_lone_score_is_settled_either_way(read):
    content = lines("label,pred,prob / 1,1,0.8 / 0,0,0.9 / 1,0,0.4 / 0,0,0.7")
    assert read(content, prediction="pred")[1].tolist() == [1, 1, 0, 1]
    assert read(content, classes=[0, 1])[1].tolist() == [1, 0, 1, 0]


def test_a_real_class_that_is_never_predicted_counts_as_a_mistake_once_it_is_listed(read):
    content = lines("label,pred,conf / a,a,0.9 / b,b,0.8 / c,c,0.7 / rare,a,0.9")
    with pytest.raises(ValueError, match=r"classes=\['rare'\]"):
        read(content)
    assert read(content, classes=["rare"])[1].tolist() == [1, 1, 1, 0]
    content = lines("label,pred,conf / 0,0,0.9 / 4,2,0.8 / 3,3,0.7")
    assert read(content, classes=range(5))[1].tolist() == [1, 0, 1]


def test_a_small_sample_need_not_have_each_numbered_class_in_both_columns(read):
    assert read(lines("label,pred,conf / 0,0,0.9 / 1,2,0.8 / 3,3,0.7"))[1].tolist() == [1, 0, 1]


def test_a_dataframe_is_read_like_a_file_and_left_as_it_was():
    table = frame(split=["test", "test", "test", "val"], sample_weight=[1, 50, 1, 1])
    with pytest.raises(ValueError, match="'split' part the rows"):
        ck.read_predictions(table)
    test = table[table["split"] == "test"].drop(columns="sample_weight")
    assert ck.read_predictions(test)[1].tolist() == LABELS[:3] and "label" in test
    assert_clean(ck.read_predictions(pd.DataFrame({"y": LABELS, "probs": SCORES})))
    one_class = frame(pred=pd.Categorical([0] * 4)).astype({"label": "category"})
    assert_clean(ck.read_predictions(one_class))
    assert ck.read_predictions(one_class[:1])[1].tolist() == [0]
