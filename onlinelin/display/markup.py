"""HTML for a notebook, in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from onlinelin.display.text import printable

_STARTS_A_FORMULA = re.compile(r"[$\\]")


def text(value: object) -> str:
    """Return any value as HTML. MathJax reads no formula across an element, so each $ and \\ gets one of its own."""
    escaped = _STARTS_A_FORMULA.sub(r"<span>\g<0></span>", html.escape(printable(value)))
    return f'<span class="tex2jax_ignore mathjax_ignore">{escaped}</span>'


def formula(latex: str) -> str:
    """Return LaTeX for the notebook's MathJax to set."""
    return rf"\({html.escape(latex)}\)" if latex else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, left: int = 1) -> str:
    """Return a table of cells that are already HTML. The first `left` columns are flush left."""

    def row(cells: Iterable[str], tag: str) -> str:
        aligned = (
            f'<{tag} style="text-align: {"left" if column < left else "right"}">{cell}</{tag}>'
            for column, cell in enumerate(cells)
        )
        return f"<tr>{''.join(aligned)}</tr>"

    body = "".join(row(cells, "td") for cells in rows)
    return f"<table><thead>{row(map(text, headings), 'th')}</thead><tbody>{body}</tbody></table>"
