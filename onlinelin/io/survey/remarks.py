"""What the survey decided, in one line for each topic."""

from collections.abc import Callable, Collection, Iterator, Mapping

from onlinelin.data.vocabulary import Name
from onlinelin.errors import Message, Option
from onlinelin.features.table.rules import Kind
from onlinelin.features.table.schema import called, listed
from onlinelin.io.survey.judging import Verdict, respellings
from onlinelin.io.survey.naming import Key
from onlinelin.io.survey.profile import Profile

_MOST_SPELLINGS = 3
_ORDERS = {None: "", True: ", with the day first", False: ", with the month first"}


def on_columns(
    titles: Mapping[Key, Name],
    verdicts: Mapping[Key, Verdict],
    profiles: Mapping[Key, Profile],
    ids: Collection[Key],
    decimal: str,
    day_first: bool | None,
) -> Iterator[str]:
    """Yield the notes on a table's features, of which `ids` were left out."""
    kept = {key: verdict for key, verdict in verdicts.items() if key not in ids}

    def which(is_meant: Callable[[Verdict], object]) -> str:
        names = [titles[key] for key, verdict in kept.items() if is_meant(verdict)]
        return called(names) if names else ""

    if ids:
        fact = f"left out {called([titles[key] for key in ids])}, in which no value repeats, as in an id; "
        yield Message(fact, Option("numeric"), " or ", Option("categorical"), " keeps a column")
    readings = {
        "as words": which(lambda own: own.remark == "sentences"),
        f"as the hour, weekday and month of a date{_ORDERS[day_first]}": which(lambda own: own.kind is Kind.DATE),
        "with a decimal comma": which(lambda own: own.has_commas and decimal == "," and "," in own.decimals),
        "as numbers without their units": which(lambda own: own.unit),
        "as categories, since not all the values are numbers": which(lambda own: own.remark == "codes"),
    }
    if parts := [f"{columns} {how}" for how, columns in readings.items() if columns]:
        yield f"read {'; '.join(parts)}"
    if columns := which(lambda own: own.remark == "quoted numbers"):
        yield Message(f"the numbers in {columns} are text, so each is a category; for amounts use ", Option("numeric"))
    if columns := which(lambda own: own.remark == "lists"):
        yield Message(f"the values of {columns} are categories; for a decimal comma use ", Option("decimal", ","))
    if columns := which(lambda own: own.remark == "days"):
        yield f"the numbers in {columns} are taken as amounts; if they are a spreadsheet's days, save them as dates"
    if columns := which(lambda own: own.remark == "rare"):
        advice = Message("for words use ", Option("text"), ", and for ids, ", Option("ignore"))
        yield Message(f"the values of {columns} hardly repeat, and each became a category; ", advice)
    groups = {key: respellings(profiles[key]) for key, own in kept.items() if own.kind is Kind.CATEGORY}
    if spellings := [f"{listed(group)} in column {titles[key]!r}" for key, group in groups.items() if group]:
        more = f"; so are some in {len(spellings) - _MOST_SPELLINGS} more" if spellings[_MOST_SPELLINGS:] else ""
        shown = "; ".join(spellings[:_MOST_SPELLINGS])
        yield f"these are spelt nearly alike, but are different categories: {shown}{more}"
