"""The survey itself: each column is judged, and what the columns must agree on is settled."""

from dataclasses import replace
from typing import Any

import numpy as np

from onlinelin.data.cells import Records, values_of
from onlinelin.data.vocabulary import Name
from onlinelin.errors import FileError, InputError, Message, Option
from onlinelin.features import Table
from onlinelin.features.table.columns import each_distinct, hours_of
from onlinelin.features.table.notation import TRUTHS, read_moment, read_number, tidy
from onlinelin.features.table.rules import Kind, Rules, is_nested, nested
from onlinelin.io.options import Options
from onlinelin.io.survey import judging, remarks
from onlinelin.io.survey.judging import Verdict
from onlinelin.io.survey.labels import LabelReader
from onlinelin.io.survey.layout import Layout
from onlinelin.io.survey.naming import Key, Namer
from onlinelin.io.survey.profile import Profile
from onlinelin.io.tables.block import Block, NumberColumns

_MOST_PROBLEMS = 8


def survey(sample: Block, options: Options) -> Layout:
    """Return how to read a table that starts with these rows, or refuse it with all that is ambiguous in them.

    Where bad rows are to be skipped, it is judged again without them.
    """
    if not options.skip_bad:
        return _Survey(sample, options).layout()
    sample = _without_stray_nests(sample)
    good = sample.without(_Survey(sample, options).layout().bad_rows(sample))
    return _Survey(good or sample, options).layout()


def _without_stray_nests(sample: Block) -> Block:
    """Return the rows that have no list or object where most rows have a plain value. The model refuses the rest."""
    if not isinstance(sample.cells, Records):
        return sample
    columns = sample.cells.by_name()
    mixed = [key for key, values in columns.items() if 0 < 2 * sum(map(is_nested, values)) < len(values)]
    is_plain = [not any(is_nested(row.get(key)) for key in mixed) for row in sample.cells]
    return sample[np.flatnonzero(is_plain)] or sample


class _Survey:
    def __init__(self, sample: Block, options: Options) -> None:
        self._sample = sample
        self._origin = origin = sample.origin
        self._known: Table | None = (options.schema or {}).get("table")
        missing = dict.fromkeys((*options.missing, *origin.missing, *(self._known.missing if self._known else ())))
        self._options = options = replace(options, missing=tuple(missing))
        self._profiles = {key: Profile(column, missing) for key, column in sample.cells.by_name().items()}
        namer = Namer(origin, self._profiles, options)
        self._naming = namer.as_known(self._known) if self._known else namer.afresh()
        self._problems = self._naming.problems
        self._titles = dict(self._naming.titles)
        """The features' columns, and then the label's, as options name them."""
        label = self._naming.label
        if options.labelled and label is not None:
            self._profiles.setdefault(label, Profile([], missing))
            title = self._naming.label_title
            is_numbered = isinstance(label, int) and (origin.header is None or title == "")
            self._titles[label] = label + 1 if is_numbered else title  # type: ignore[operator]
        self._verdicts: dict[Key, Verdict] = {}
        self._decimal = "."
        self._day_first: bool | None = None

    def layout(self) -> Layout:
        if self._options.label is None or self._naming.label is not None or not self._options.labelled:
            kinds = self._known.kinds if self._known else {}
            self._verdicts = {key: self._judged(key, kinds.get(title)) for key, title in self._titles.items()}
            self._unquote_numbers()
            self._decimal = self._decimal_mark()
            self._day_first = self._date_order()
            for key, verdict in self._verdicts.items():
                if verdict.misfit is not None and not self._options.skip_bad:
                    self._blame(key, verdict)
        self._refuse_problems()
        naming = self._naming
        features = {key: self._verdicts[key] for key in naming.titles}
        ids = [key for key, verdict in features.items() if verdict.is_id]
        if not self._options.keeps_cells or self._known or len(ids) == len(features):
            ids = []
        notes = [*self._origin.notes, *naming.notes]
        if not self._known:
            notes += remarks.on_columns(naming.titles, features, self._profiles, ids, self._decimal, self._day_first)
        for key in ids:
            naming.ignored[key] = naming.titles.pop(key)
            del features[key]
        table = self._known or self._table(features)
        numbers = {key: verdict for key, verdict in self._verdicts.items() if verdict.kind is Kind.NUMBER}
        is_other_order = self._day_first not in (None, table.day_first)
        plain = {key for key, own in numbers.items() if self._is_plain(key, own) and key not in naming.kept}
        labels = self._label_reader()
        return Layout(
            options=self._options,
            naming=naming,
            schema=self._schema(table, labels),
            notes=notes,
            labels=labels,
            weights=self._weight_rules(),
            numbers=self._rules_for([key for key in numbers if key in features]),
            dates=self._rules_for([key for key, own in features.items() if own.kind is Kind.DATE and is_other_order]),
            undecided={key for key, own in features.items() if own.kind is Kind.UNKNOWN and self._origin.dialect},
            number_columns=NumberColumns(plain, self._decimal),
            is_in_time_order=any(self._rises(key) for key, own in features.items() if own.kind is Kind.DATE),
        )

    def _judged(self, key: Key, known_kind: str | None) -> Verdict:
        profile = self._profiles[key]
        title = self._titles[key]
        declared = self._naming.declared.get(key)
        is_label = key == self._naming.label
        if profile.is_nested:
            if is_label or not (self._options.skip_bad and known_kind):  # else the model refuses those rows
                self._problems.append(Message(f"{self._origin.name}: ", nested(title).cause))
            return Verdict(Kind.UNKNOWN)
        if is_label and (form := (self._options.schema or {}).get("label_form")):
            known_kind = "number" if form is float else "category"
        if declared == "text" or known_kind == "text":
            return Verdict(Kind.TEXT, needs_declaring=True)
        if declared == "categorical" or known_kind == "category":
            return Verdict(Kind.CATEGORY, needs_declaring=True)
        if key in self._origin.categorical and not (is_label or declared or known_kind):
            is_plain = judging.judge(title, profile, is_typed=False).kind is Kind.CATEGORY
            return Verdict(Kind.CATEGORY, needs_declaring=not is_plain)
        if known_kind == "date":
            has_text = profile.is_text or isinstance(profile.column, list)
            return (judging.as_dates(profile) if has_text else None) or Verdict(Kind.DATE)
        if declared != "numeric" and known_kind != "number":
            verdict = judging.judge(title, profile, is_typed=not self._origin.dialect)
            is_usual = self._options.decimal or self._origin.dialect.get("separator", ",") != ","
            may_be_lists = verdict.decimals == (",",) and not is_usual and len(profile.texts) <= judging.FEW_VALUES
            return Verdict(Kind.CATEGORY, remark="lists") if may_be_lists else verdict
        verdict = Verdict(Kind.NUMBER)
        if profile.amounts is not None:
            verdict = judging.of_amounts(title, profile.amounts)
        elif profile.texts:
            verdict = judging.as_numbers(title, profile, is_declared=True) or verdict
        if self._known and not is_label:  # a number in other units would be another number
            unit = (self._known.units or {}).get(title, "")
            misfit = profile.texts[0] if verdict.unit not in ("", unit) else verdict.misfit
            verdict = replace(verdict, unit=unit, misfit=misfit)
        return replace(verdict, needs_declaring=True, is_id=False, remark=None)

    def _unquote_numbers(self) -> None:
        """Where a table holds fractions as text, and no number as a number, its whole numbers are text too."""
        features = [(self._profiles[key], own) for key, own in self._verdicts.items() if key in self._naming.titles]
        numbers = [(profile, own) for profile, own in features if own.kind is Kind.NUMBER]
        are_all_quoted = all(own.needs_declaring and not profile.others for profile, own in numbers)
        is_untyped = are_all_quoted and any(own.has_fractions for _, own in numbers)
        for key, verdict in self._verdicts.items():
            if verdict.remark == "quoted numbers" and is_untyped and not judging.is_padded(self._profiles[key]):
                self._verdicts[key] = judging.as_numbers(self._titles[key], self._profiles[key]) or verdict

    def _decimal_mark(self) -> str:
        """Return the file's decimal mark: the one given, the one that some column shows, or its separator's usual."""
        if self._options.decimal:
            return self._options.decimal
        numbers = {key: own for key, own in self._verdicts.items() if own.kind is Kind.NUMBER}
        separator = self._origin.dialect.get("separator")
        if any(own.decimals == (",",) for own in numbers.values()):
            return ","
        unclear = [key for key, own in numbers.items() if own.has_commas and len(own.decimals) == 2]
        usual = self._known.decimal if self._known else None
        if separator == "," or not (unclear or usual == ",") or any(map(self._shows_point, numbers)):
            return "."
        if usual:
            return usual
        if separator != ";":
            text = next(text for text in self._profiles[unclear[0]].texts if "," in text)
            cause = f"in column {self._titles[unclear[0]]!r}, the comma in {text!r} could mark decimals or thousands"
            advice = Message("; say which, with ", Option("decimal", ","), " or ", Option("decimal", "."))
            self._problems.append(Message(f"{self._place(unclear[0], text)}: {cause}", advice))
        return ","

    def _date_order(self) -> bool | None:
        """Return whether the day comes first: as given, as the dates show, or as it did for the model."""
        if self._options.day_first is not None:
            return self._options.day_first
        dates = {key: own.orders for key, own in self._verdicts.items() if own.orders != (None,)}
        dates.pop(self._naming.label, None)
        shown = [orders[0] for orders in dates.values() if len(orders) == 1]
        usual = self._known.day_first if self._known else None
        if shown or usual is not None or not dates:
            return shown[0] if shown else usual
        key = next(iter(dates))
        text = next(text for text in self._profiles[key].texts if read_moment(text) is None)
        cause = f"in column {self._titles[key]!r}, {text!r} could have its day or its month first; say which, with "
        advice = Message(Option("day_first", True), " or ", Option("day_first", False))
        self._problems.append(Message(f"{self._place(key, text)}: {cause}", advice))
        return True

    def _shows_point(self, key: Key) -> bool:
        """Return whether a column of numbers has a point that cannot mark thousands."""
        verdict = self._verdicts[key]
        profile = self._profiles[key]
        if verdict.has_commas or not verdict.has_fractions:
            return verdict.decimals == (".",)
        return any(read_number(text, ",", verdict.unit) is None for text in profile.texts)

    def _mark_of(self, key: Key) -> str:
        """Return a column's decimal mark, which is the file's unless the column shows the other."""
        verdict = self._verdicts[key]
        if self._decimal == ".":
            return "." if "." in verdict.decimals else ","
        is_among_commas = self._origin.dialect.get("separator") == "," and not self._options.decimal
        return "." if self._shows_point(key) or (is_among_commas and not verdict.has_commas) else ","

    def _is_plain(self, key: Key, verdict: Verdict) -> bool:
        """Return whether the reader can parse a column of numbers by itself."""
        is_dressed = verdict.unit or (verdict.has_commas and self._decimal == ".")
        return bool(self._origin.dialect) and not is_dressed and self._mark_of(key) == self._decimal

    def _rules_for(self, keys: list[Key]) -> dict[Key, Rules]:
        by_mark: dict[str, Rules] = {}
        marks = {key: self._mark_of(key) for key in keys}
        units = {self._titles[key]: self._verdicts[key].unit for key in keys if self._verdicts[key].unit}
        for mark in set(marks.values()):
            by_mark[mark] = Rules(missing=self._options.missing, decimal=mark, units=units, day_first=self._day_first)
        return {key: by_mark[mark] for key, mark in marks.items()}

    def _weight_rules(self) -> Rules | None:
        """Return how the weights are written, if they are to be read."""
        key = self._naming.weight
        if key is None or not self._options.labelled:
            return None
        verdict = judging.as_numbers(key, self._profiles[key], is_declared=True) if self._origin.dialect else None
        marks = verdict.decimals if verdict else (self._decimal,)
        return Rules(missing=self._options.missing, decimal=self._decimal if self._decimal in marks else marks[0])

    def _blame(self, key: Key, verdict: Verdict) -> None:
        if key == self._naming.label and verdict.kind is Kind.DATE:
            return
        rules = self._rules_for([key])[key]
        try:
            (rules.amount if verdict.kind is Kind.NUMBER else rules.moment)(self._titles[key], verdict.misfit)
        except InputError as error:
            self._problems.append(Message(f"{self._place(key, verdict.misfit)}: ", error.cause))

    def _place(self, key: Key, text: str) -> str:
        values = values_of(self._sample.cells.column(key) or [])
        rows = (row for row, value in enumerate(values) if isinstance(value, str) and tidy(value) == text)
        return self._sample.place(next(rows))

    def _refuse_problems(self) -> None:
        problems = list(dict.fromkeys(self._problems))
        if len(problems) == 1:
            raise FileError(problems[0])
        if problems:
            parts = [Message(f" ({number}) ", own, ".") for number, own in enumerate(problems[:_MOST_PROBLEMS], 1)]
            more = f" There are {len(problems) - _MOST_PROBLEMS:,} more." if problems[_MOST_PROBLEMS:] else ""
            raise FileError(Message(f"{self._origin.name} has {len(problems):,} problems.", *parts, more))

    def _table(self, features: dict[Key, Verdict]) -> Table:
        naming = self._naming
        declared: dict[Kind, list[Name]] = {kind: [] for kind in Kind}
        verbatim: list[Name] = []
        for key, verdict in features.items():
            if verdict.needs_declaring:
                is_verbatim = verdict.kind is Kind.CATEGORY and self._has_twins(key)
                (verbatim if is_verbatim else declared[verdict.kind]).append(naming.titles[key])
        taken = {"", naming.label_title, *naming.titles.values()}
        return Table(
            categorical=declared[Kind.CATEGORY],
            text=declared[Kind.TEXT],
            ignore=[title for title in dict.fromkeys(naming.ignored.values()) if title not in taken],
            numeric=declared[Kind.NUMBER],
            dates=declared[Kind.DATE],
            label=None if naming.label_title == "" else naming.label_title,
            n_columns=naming.n_columns,
            missing=self._options.missing,
            decimal="," if self._decimal == "," else ".",
            units={naming.titles[key]: own.unit for key, own in features.items() if own.unit} or None,
            day_first=self._day_first,
            verbatim=verbatim,
        )

    def _has_twins(self, key: Key) -> bool:
        """Return whether a table that could have stored numbers has texts such as both "1" and "1.0"."""
        if self._origin.dialect or self._profiles[key].others:
            return False
        counts = self._profiles[key].counts
        return any(text.endswith(".0") and text[:-2] in counts for text in self._profiles[key].texts)

    def _schema(self, table: Table, labels: LabelReader | None) -> dict[str, Any]:
        schema = {**self._origin.dialect, "has_header": self._origin.header is not None, "table": table}
        if labels is None:
            return schema
        if self._options.weight is not None:
            schema["weight"] = self._options.weight
        elif self._naming.weight is not None:
            schema["weight"] = (self._options.schema or {})["weight"]
        is_named = schema["has_header"] and self._naming.label_title != ""
        return schema | {
            "label": str(labels.title) if is_named else f"column {labels.title}",
            "label_form": labels.form,
        }

    def _label_reader(self) -> LabelReader | None:
        key = self._naming.label
        if key not in self._verdicts:
            return None
        is_declared = self._naming.declared.get(key) == "categorical"
        rules = self._rules_for([key])[key]
        form = (self._options.schema or {}).get("label_form")
        if self._verdicts[key].kind is Kind.NUMBER:
            form = float
        elif form is None:
            spellings = {rules.text(key, value).lower() for value in self._profiles[key].counts}
            form = bool if spellings and spellings <= set(TRUTHS) and not is_declared else str
        inherited = self._options.schema or {}
        checks_case = not (is_declared or inherited.get("keeps_label_case"))
        return LabelReader(self._titles[key], form, rules, self._options.ignore_case, checks_case)

    def _rises(self, key: Key) -> bool:
        """Return whether a column's dates never fall, and are not all one."""
        column = self._profiles[key].column
        rules = Rules(missing=self._options.missing, day_first=self._day_first)
        hours = hours_of(column, rules)
        if hours is None:
            try:
                moments, codes = each_distinct(lambda value: rules.moment(key, value), column)
            except InputError:
                return False
            days = [moment.toordinal() if hasattr(moment, "toordinal") else np.nan for moment in moments]  # type: ignore[union-attr]
            hours = 24 * np.array(days)[codes]
        steps = np.diff(hours[hours == hours])
        return bool(steps.any() and (steps >= 0).all())
