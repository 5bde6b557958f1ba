"""What each column of a table is for, going by its name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from calibkit.reading.cells import choose, is_whole, listed, number, positions, refuse_nested, text

# What people call their columns. The first six are for `called`.
LABEL = (
    "(true|actual|gold|gt|groundtruth)?(labels?|class|targets?|y)"
    "|y(true|val|test)|true|truth|groundtruth|actual|gold|gt|obs|observed|outcome"
)
CORRECT = "(is)?correct"
PREDICTION = "(y|top1?)?pred(s|ict|icted|ictions?)?(labels?|class|y)?|yhat"
CONFIDENCE = ".*conf(idences?)?|(max|top1?)(p|prob.*|score)"
SPLIT = "(data)?(split|set)|subset|partition|phase|is(train|test|val|valid)"
WEIGHT = "(sample|sampling|survey|case|row)?(weights?|wt|w)|counts?|n|freq(uency)?"
IDENTIFIER = r"(?i:(.*[\W_])?(id|idx|index|row|fold))|.*[a-z]I[dD]"
PERCENT = r"(?i)[\s_(\[]*(%|(?<![a-z])(percent|pct))[)\]]?$"
SCORE = (
    r"(?<![a-z])(?:(?:log_?)?p(?:rob(?:s|as?|ability|abilities)?)?|logits?|scores?|outputs?|risk"
    r"|conf(?:idences?)?|pred(?:s|icted|ictions?)?|yhat|class(?=[\W_]*\d))(?![a-z])"
)
SETS = "part the rows into sets? Then keep one set's rows"
WEIGHTS = "hold weights or counts? Then take it out for sample_weight= or ck.from_counts"

Columns = dict[str, str]  # each score column, with the class that its name gives


def called(pattern: str, name: Any) -> bool:
    """Whether a name fits, whatever its letter case, spaces and punctuation."""
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]", "", str(name).casefold())))


class Wanted(NamedTuple):
    """The columns of true and of predicted classes, where the user has named them."""

    label: str | None
    prediction: str | None

    def is_label(self, name: Any) -> bool:
        if self.label is None:
            return called(f"{LABEL}|{CORRECT}", name)
        return text(name).casefold() == text(self.label).casefold()

    def holds_classes(self, name: str) -> bool:
        """Such a column is read as text, or 1.1 and 1.10 would be one class."""
        is_named = text(name).casefold() == text(self.prediction).casefold()
        return is_named or called(PREDICTION, name) or self.is_label(name)

    def is_header(self, cells: Iterable[Any]) -> bool:
        names = list(filter(text, cells))
        return len(names) > 1 and any(map(self.is_label, names))

    def missing(self, cells: Collection[Any]) -> ValueError:
        what = f"a column {self.label!r}" if self.label else "the true classes"
        names = listed(text(cell)[:80] for cell in cells)
        return ValueError(f"Cannot find {what} among {names}. Name their column with label=.")


def find(columns: Iterable[str], pattern: str, argument: str) -> str | None:
    """The one column with such a name, if there is any."""
    if len(found := [name for name in columns if called(pattern, name)]) > 1:
        raise ValueError(f"Any of {listed(found)} could be the {argument}. Say which: {argument}=.")
    return found[0] if found else None


def word_and_class(name: str) -> tuple[str, str]:
    """("prob", "cat") for prob_cat, Prob(cat) or cat_prob. ("", "cat") for cat."""
    words = rf"{SCORE}(?:[\W_]*(?:{SCORE}|class_))*"
    if after := re.fullmatch(rf"(.*?)[\s_.:(-]*({words})\)?", name, re.I):
        return after[2].casefold(), text(after[1])
    if before := re.fullmatch(rf"(.*?{words})(?:-|[\s_.:=(\[]*)(.+?)[)\]]?", name, re.I):
        return before[1].casefold(), text(before[2])
    return "", name


def pick_scores(table: pd.DataFrame, scores: str | Sequence[str], unit: str) -> Columns:
    """The columns that `scores` names, or that start with it."""
    if isinstance(scores, str):
        starting = [c for c in table.columns if c.casefold().startswith(scores.casefold())]
        if len(starting) > 1 and positions([scores], starting)[0] < 0:
            return {c: text(c[len(scores) :].strip(" _.:=()[]")) for c in starting}
        scores = starting if len(starting) == 1 else [scores]
    picked = [choose(name, table) for name in scores]
    return {column: word_and_class(re.sub(unit, "", column))[1] for column in picked}


def find_scores(table: pd.DataFrame, classes: set[str], complete: bool, unit: str) -> Columns:
    """Group the columns of numbers by the word in their names, and expect one group of scores."""
    head = table.head(50).astype(object).map(number)
    head = head.loc[:, (head.diff() != 1).iloc[1:].any() | (len(head) < 4)]  # no row counters
    fractions = (head % 1 > 0).any()
    is_text = head.isna().all() & table.head(50).notna().any()
    bare = [re.sub(unit, "", column) for column in head.columns]
    groups: dict[str, Columns] = defaultdict(dict)
    for column, name, k in zip(head.columns, bare, positions(bare, classes)):
        is_other = is_text[column] or called(PREDICTION, name) or re.fullmatch(IDENTIFIER, name)
        if is_whole([name]) and (k < 0 or is_whole(classes)):
            groups["0, 1"][column] = name
        elif k >= 0:
            groups["cat, dog"][column] = name
        elif fractions[column] or not is_other:
            word, rest = word_and_class(name)
            groups[word][column] = rest
    others = [column for column in groups.pop("", {}) if fractions[column]]
    found = [group for word, group in groups.items() if len(group) > 1 or word != "0, 1"]
    if any(len(group) > 1 for group in found):  # a confidence beside them tells nothing new
        found = [group for group in found if len(group) > 1 or not called(CONFIDENCE, *group)]
    candidates = [column for group in found for column in group]
    if "cat, dog" in groups and not complete:  # they may be classes that no label mentions
        candidates += others
    elif len(candidates) == 1 and not re.search("(?i)prob|conf|logit", candidates[0]):
        candidates += [c for c in others if head[c].between(0, 1).all()]  # "score" may be a feature
    if not found:
        refuse_nested(table)
    if len(found) != 1 or len(candidates) > len(found[0]):
        raise ValueError(
            f"Cannot tell which of {listed(candidates or table.columns)} hold the scores. "
            'Name them with scores=[...], or by how they start, as in scores="logit".'
        )
    return found[0]


def find_labels(table: pd.DataFrame) -> str:
    """A `class` may be a feature, and a `label` the prediction, if another column fits as well."""
    found = find(table.columns, LABEL, "label") or find(table.columns, CORRECT, "label")
    if found is None:
        refuse_nested(table)
        raise Wanted(None, None).missing(table.columns)
    classes = set(table[found].head(1000).map(text))
    vague = "class|y|target|outcome" if classes == {"0", "1"} else "class|y|target|outcome|label"
    if called(vague, found) and len(classes) > 1:
        for name, column in table.head(1000).drop(columns=found).items():
            is_score = column.dtype.kind == "f" and any(column % 1 > 0)
            cells = set() if is_score else set(column.map(text))
            yes_or_no = all(called("0|1|no|yes|false|true", cell) for cell in cells)
            fits = cells == classes or (yes_or_no and len(cells) == len(classes) == 2)
            if fits and not called(f"{PREDICTION}|{CORRECT}", name):
                raise ValueError(f"{found!r} or {name!r} could be the label. Say which: label=.")
    return found


def refuse_to_pool(unused: pd.DataFrame) -> None:
    """Rows from several splits, or of unequal weight, must not pass for one plain sample."""
    for name, column in unused.items():
        is_split = called(SPLIT, name) or called("train(ing)?", column.iloc[0])
        if (is_split or called(WEIGHT, name)) and column.map(text).nunique() > 1:
            raise ValueError(
                f"Does column {name!r} {SETS if is_split else WEIGHTS}, with pandas, and pass the "
                f"DataFrame in place of the file. If not, pass ignore=[{name!r}]."
            )
