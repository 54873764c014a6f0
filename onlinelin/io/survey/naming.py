"""Which of a table's columns is the label, which are features, and what they are called."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from onlinelin.data.vocabulary import Name
from onlinelin.errors import FileError, InputError, Message, Option
from onlinelin.features import Table
from onlinelin.features.table.intake import headerless_names
from onlinelin.features.table.notation import folded
from onlinelin.features.table.schema import called, listed
from onlinelin.io.options import Column, Options
from onlinelin.io.patterns import PLAIN_NUMBER
from onlinelin.io.survey.profile import Profile
from onlinelin.io.tables.block import Origin

Key = Name
"""What a block's cells call a column: its position, or in JSON its key."""
DECLARING = ("categorical", "numeric", "text")
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0")
_MOST_SHOWN = 12


@dataclass
class Naming:
    titles: dict[Key, Name] = field(default_factory=dict)
    """The features' columns, and what the model calls each."""
    label: Key = None
    """None if the rows have no label's column."""
    label_title: Name = None
    weight: Key = None
    """The column of importance weights, if there is one. It is among the ignored."""
    kept: list[Key] = field(default_factory=list)
    """The columns whose cells are wanted as text too."""
    n_columns: int | None = None
    """The width, if there is no header."""
    declared: dict[Key, str] = field(default_factory=dict)
    """The option that names a column, if one does."""
    ignored: dict[Key, Name] = field(default_factory=dict)
    blank: list[Key] = field(default_factory=list)
    """The columns that have no name, and so far no values."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Namer:
    """Names the columns of a sample: afresh, or as a model's table knows them."""

    def __init__(self, origin: Origin, profiles: Mapping[Key, Profile], options: Options) -> None:
        self._origin = origin
        self._profiles = profiles
        self._options = options
        self._naming = Naming()
        self._keys = list(profiles)
        self._names: dict[Key, Name] = {}
        if origin.header is not None or origin.keys_vary:
            self._names = dict(zip(self._keys, self._keys if origin.keys_vary else origin.header or (), strict=True))
        while len(self._keys) > 1 and self._names.get(self._keys[-1], "") == "" and self._is_empty(self._keys[-1]):
            self._naming.blank.append(self._keys.pop())  # separators at the ends of the lines

    def afresh(self) -> Naming:
        naming = self._naming
        options = self._options
        spare = self._spare()
        if options.label is not None:
            naming.label = (self._awaited_key if options.keeps_unlabelled else self._key_of)(options.label)
        ignored = [key for column in options.ignore if (key := self._key_of(column, later=True)) is not None]
        self._find_weight()
        if options.label is None:
            naming.label = self._last_key([*ignored, *spare, naming.weight], (options.schema or {}).get("columns", ()))
        if self._names:
            naming.label_title = self._names.get(naming.label, naming.label)
        else:
            naming.label_title = naming.label
            naming.n_columns = len(self._keys)
            self._names = dict(enumerate(headerless_names(len(self._keys), naming.label)))
        for option in DECLARING:
            naming.declared |= dict.fromkeys(map(self._key_of, getattr(options, option)), option)
        naming.ignored = {key: self._names[key] for key in map(self._key_of, options.ignore) if key is not None}
        if naming.weight is not None:
            naming.ignored[naming.weight] = self._names[naming.weight]
        spare = {key: why for key, why in spare.items() if key not in (naming.label, *naming.declared, *naming.ignored)}
        for why in dict.fromkeys(spare.values()):
            which = called([self._shown(key) for key in self._keys if spare.get(key) == why])
            naming.notes.append(f"{self._origin.name}: left out {which}, {why}")
        naming.ignored |= {key: self._names[key] for key in spare}
        self._title([key for key in self._keys if key != naming.label and key not in naming.ignored])
        if self._origin.is_header_guessed and self._origin.header is not None and 0 not in spare:
            self._check_is_header()
        self._settle_asides(naming.declared)
        return naming

    def as_known(self, table: Table) -> Naming:
        naming = self._naming
        options = self._options
        kinds = table.kinds
        is_by_position = table.n_columns is not None or (not self._names and any(type(name) is int for name in kinds))
        if not (is_by_position or self._names):
            return self.afresh()
        if is_by_position and kinds.keys().isdisjoint(self._names.values()):
            self._name_by_position(table)
        self._match_spellings(kinds)
        known = {key for key, name in self._names.items() if name in kinds}
        ignored = [self._key_of(column, later=True) for column in options.ignore]
        ignored += [key for key in known if kinds[self._names[key]] == "ignored"]
        ignored += [key for key in self._spare() if key not in known]
        self._find_weight()
        features = known.difference(ignored)
        ignored.append(naming.weight)
        naming.label_title = table.label
        if options.label is not None and table.n_columns is None:
            naming.label = self._key_of(options.label, later=not options.labelled or options.keeps_unlabelled)
        elif table.label is not None:
            naming.label = next((key for key, name in self._names.items() if name == table.label), None)
        if naming.label is None and options.keeps_unlabelled and self._origin.keys_vary:  # it may come later
            naming.label = options.label or table.label
        if table.label is None and options.labelled and options.label is None:
            naming.label = self._last_key([*ignored, *known], ())
        naming.label_title = self._names.get(naming.label, table.label)
        drops_strangers = table._schema.is_closed and not (self._origin.keys_vary and options.labelled)
        used = [key for key in self._keys if key != naming.label and key not in ignored]
        self._title([key for key in used if key in known or not drops_strangers])
        naming.ignored = {key: self._names[key] for key in self._keys if key not in (naming.label, *naming.titles)}
        self._settle_asides(features)
        self._require_known(table)
        return naming

    def _find_weight(self) -> None:
        """Find the column of weights that was asked for; or else the one that the model had, if it is here."""
        options = self._options
        if options.weight is not None:
            self._naming.weight = self._key_of(options.weight, later=not options.labelled)
        elif options.labelled and (usual := (options.schema or {}).get("weight")) is not None:
            self._naming.weight = self._key_of(usual, later=True)
            if self._naming.weight is None:
                self._naming.notes.append(f"{self._origin.name} has no column {usual!r}, so each row weighs 1")

    def _settle_asides(self, features: Collection[Key]) -> None:
        """Find the columns to keep, and refuse a column of weights that has another use."""
        naming = self._naming
        naming.kept = list(map(self._awaited_key, self._options.keep))
        if naming.weight is not None and (naming.weight == naming.label or naming.weight in features):
            use = "the label" if naming.weight == naming.label else "a feature"
            cause = f"{self._origin.name}: column {self._shown(naming.weight)!r} is {use}, so it cannot be the "
            naming.problems.append(Message(cause, Option("weight")))

    def _awaited_key(self, column: Column) -> Key:
        """Return the column that an option names. Where keys vary, it may come in a later row."""
        key = self._key_of(column, later=self._origin.keys_vary)
        if key is None and self._origin.keys_vary:
            self._naming.notes.append(f"{self._origin.name}: the first rows have no key {column!r}")
            return column
        return key

    def _name_by_position(self, table: Table) -> None:
        width = len(self._keys)
        if table.n_columns is not None and table.n_columns - 1 > width:  # its last cells are all empty so far
            width = min(len(self._profiles), table.n_columns - 1)
        elif table.n_columns is None and width == len(table.kinds) + 1:  # the last is the label
            width -= 1
        try:
            names = table._intake.names_by_position(width)
        except InputError as error:
            raise FileError(f"{self._origin.name}: {error}") from None
        self._keys = list(self._profiles)[: max(width, len(self._keys))]
        self._naming.blank = [key for key in self._profiles if key not in self._keys]
        self._names = {key: names[key] if key < width else f"column {key + 1}" for key in range(len(self._keys))}

    def _match_spellings(self, kinds: Mapping[Name, str]) -> None:
        """Give the model's name to each column that can only be another spelling of it."""
        present = set(self._names.values())
        absent = [name for name in kinds if name not in present]
        if not absent:
            return
        counts = Counter(map(folded, (*kinds, *present.difference(kinds))))
        meant = {folded(name): name for name in absent if counts[folded(name)] == 2}
        respelt = {key: meant[folded(name)] for key, name in self._names.items() if folded(name) in meant}
        if respelt and (not self._origin.keys_vary or self._options.schema["table"]._schema.is_closed):  # type: ignore[index]
            given = called([self._names[key] for key in respelt])
            self._naming.notes.append(f"{self._origin.name}: took {given} for {listed(list(respelt.values()))}")
            self._names |= respelt

    def _require_known(self, table: Table) -> None:
        titles = set(self._naming.titles.values())
        schema = table._schema
        if self._origin.keys_vary:
            has_strangers = any(
                name not in schema.kinds for key, name in self._names.items() if key != self._naming.label
            )
            is_strange = schema.is_closed and has_strangers and titles.isdisjoint(schema.columns)
            lacking = schema.columns if is_strange else []
        else:
            lacking = [name for name in schema.required if name not in titles]
        if lacking:
            self._naming.problems.append(f"{self._origin.name} lacks the {called(lacking)}, which the model needs")

    def _is_empty(self, key: Key) -> bool:
        return not self._origin.keys_vary and not self._profiles[key].n_filled

    def _shown(self, key: Key) -> Name:
        """Return a column as an option would name it."""
        name = self._names.get(key, "")
        return key + 1 if name == "" and isinstance(key, int) else name

    def _key_of(self, column: Column, *, later: bool = False) -> Key:
        """Return the column that an option names, by its name or its number. Unless `later`, none is a problem."""
        is_name = self._origin.header is not None or isinstance(column, str)
        keys = [key for key, name in self._names.items() if name == column and is_name]
        if not keys and str(column).isdecimal() and 1 <= int(column) <= len(self._profiles):
            keys = [list(self._profiles)[int(column) - 1]]
        if not keys:
            keys = [key for key, name in self._names.items() if folded(name) == folded(column) and is_name]
            keys = keys if len(keys) == 1 else []
        if not keys and not later:
            has = f"it has no header, and {len(self._keys)} columns"
            if self._origin.header is not None:
                has = f"its columns are {', '.join(map(repr, list(self._names.values())[:_MOST_SHOWN]))}"
            self._naming.problems.append(f"{self._origin.name} has no column {column!r}; {has}")
        return keys[0] if keys else None

    def _last_key(self, others: Sequence[Key], features: Sequence[Name]) -> Key:
        """Return the default label: the last column of the first row, unless it is a model's feature."""
        keys = self._origin.header or () if self._origin.keys_vary else self._keys
        last = next((key for key in reversed(keys) if key not in others), None)
        return None if not self._options.labelled and self._names.get(last) in features else last

    def _spare(self) -> dict[Key, str]:
        """Return the columns that hold no data of their own, with why."""
        names = self._names
        if not names or self._origin.keys_vary:
            return {}
        spare: dict[Key, str] = {
            key: "as a row index"
            for key in self._keys
            if key in self._origin.index or _PANDAS_INDEX.fullmatch(str(names[key]))
        }
        if names[0] == "" and not self._is_empty(0):
            spare[0] = "which has no name, as a row index"
        for key in reversed(self._keys[1:]):
            profile = self._profiles[key]
            if names[key] != "" or 2 * profile.n_filled > profile.n:
                break
            spare[key] = "for having no name and few values"
        return spare

    def _title(self, keys: list[Key]) -> None:
        """Take these columns as features. Those with values must have names, which must differ."""
        naming = self._naming
        file = self._origin.name
        names = self._names
        counts = Counter(names.get(key) for key in (*keys, naming.label) if key is not None)
        for key in keys:
            is_nameless = (names[key] == "" and not self._origin.keys_vary) or counts[names[key]] > 1
            if is_nameless and self._is_empty(key):
                naming.blank.append(key)
                counts[names[key]] -= 1
            else:
                naming.titles[key] = names[key]
        used = [*naming.titles, *([naming.label] if self._options.label is None else [])]
        unnamed = [self._shown(key) for key in used if names.get(key) == "" and not self._origin.keys_vary]
        if unnamed:
            cause = f"{file}: {called(unnamed)} {'have no names' if unnamed[1:] else 'has no name'}; "
            advice = Message("leave each out, as with ", Option("ignore", unnamed[0]))
            naming.problems.append(Message(cause, advice, ", or if a title is above, use ", Option("skip")))
        if twice := [name for name, count in counts.items() if count > 1 and name != ""]:
            advice = Message("rename one, or use ", Option("ignore"), " with its number, or ", Option("header", False))
            naming.problems.append(Message(f"{file} has two columns named {listed(twice)}; ", advice))

    def _check_is_header(self) -> None:
        naming = self._naming
        used = [key for key in (*naming.titles, naming.label) if key is not None and not self._is_empty(key)]
        is_a_label = naming.label is not None and self._profiles[naming.label].has_text(str(naming.label_title))
        has_numbers = sum(bool(PLAIN_NUMBER.fullmatch(str(self._names[key]))) for key in used) > len(used) / 2
        if is_a_label or has_numbers:
            cause = f"{self._origin.name}: the first line could be a header or data, or is repeated below; "
            advice = Message("say which, with ", Option("header", True), " or ", Option("header", False))
            naming.problems.append(Message(cause, advice))
