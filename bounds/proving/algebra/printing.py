"""Terms as text, with no more brackets than they need."""

from fractions import Fraction
from typing import NamedTuple

from bounds.proving.algebra.terms import Term, fold

_OR, _AND, _COMPARISON, _SUM, _PRODUCT, _NAME, _ATOM = range(7)
_INFIXES = {
    "or": _OR, "and": _AND, "<": _COMPARISON, "≤": _COMPARISON, "=": _COMPARISON,
    "+": _SUM, "−": _SUM, "·": _PRODUCT, "/": _PRODUCT,
}  # fmt: skip
_FORMS = {
    "true": "always", "false": "never", "infinity": "∞", "abs": "|{}|", "floor": "⌊{}⌋", "flag": "[{}]",
    "max": "max({}, {})", "min": "min({}, {})", "log": "ln({})", "where": "({1} if {0}, else {2})",
    "total": "Σ({})", "peak": "largest({})", "last": "final({})",
}  # fmt: skip
_MIRRORED = {"<": ">", "≤": "≥", "=": "="}
_NEGATED = {"<": "≥", "≤": ">", "=": "≠", ">": "≤", "≥": "<"}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Text(NamedTuple):
    text: str
    binding: int
    """How tightly its outermost operation binds."""

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def show(term: Term, names: dict[Term, str] | None = None) -> str:
    """`names` stand for some of its subterms."""
    done = {named: _name(name) for named, name in (names or {}).items()}

    def combine(term: Term, parts: list[_Text]) -> _Text:
        comparison = term.parts[0] if term.operation == "not" else term
        if comparison.operation in _MIRRORED:
            return _comparison(comparison, [done[part] for part in comparison.parts], comparison is not term)
        if term.operation == "power" and term.detail == 2 and term.parts[0].operation == "sqrt":
            return done[term.parts[0].parts[0]]
        return _text(term, parts)

    return fold(term, combine, done).text


def show_number(value: Fraction) -> str:
    """Exactly if that is short. Else to six digits, or to 17 if six would make it look like a round number."""
    if not 1e-300 < abs(value) < 1e300:
        return str(value)
    text = f"{float(value):.12g}"
    if Fraction(text) != value:
        looks_round = f"{float(value):.6g}" == f"{float(value):.3g}"
        text = str(value) if len(str(value)) <= 12 else f"≈{float(value):.{17 if looks_round else 6}g}"
    return text.replace("-", "−")


def _name(name: str) -> _Text:
    if "·" in name:
        return _Text(name, _PRODUCT)
    return _Text(name, _NAME if name.endswith("²") else _ATOM)


def _comparison(term: Term, parts: list[_Text], is_negated: bool) -> _Text:
    sign = term.operation
    left, right = parts
    if _simplicity(term.parts[0]) < _simplicity(term.parts[1]):
        sign = _MIRRORED[sign]
        left, right = right, left
    return _Text(f"{left.text} {_NEGATED[sign] if is_negated else sign} {right.text}", _COMPARISON)


def _simplicity(term: Term) -> int:
    """A lone variable goes on the left of a comparison, and a constant on the right."""
    if term.value is not None:
        return 0
    return 1 if term.parts else 2


def _text(term: Term, parts: list[_Text]) -> _Text:
    operation = term.operation
    if term.value is not None:
        text = show_number(term.value)
        return _Text(text, _SUM if term.value < 0 or "/" in text else _ATOM)
    if operation in _FORMS:
        return _Text(_FORMS[operation].format(*(part.text for part in parts)), _ATOM)
    if operation in _INFIXES:
        binding = _INFIXES[operation]
        sign = operation if binding == _PRODUCT else f" {operation} "
        is_ordered = operation in ("−", "/")
        return _Text(parts[0].within(binding) + sign + parts[1].within(binding + is_ordered), binding)
    match operation:
        case "negative":
            return _Text(f"−{parts[0].within(_PRODUCT)}", _SUM)
        case "power":
            return _Text(parts[0].within(_ATOM) + str(term.detail).translate(_RAISED), _NAME)
        case "sqrt" if parts[0].binding == _NAME and parts[0].text.endswith("²") and term.parts[0].operation != "power":
            return _Text(parts[0].text.removesuffix("²"), _ATOM)
        case "sqrt":
            return _Text(f"√{parts[0].within(_ATOM)}", _NAME)
        case "not":
            return _Text(f"not {parts[0].within(_ATOM)}", _COMPARISON)
    return _name(str(term.detail))
