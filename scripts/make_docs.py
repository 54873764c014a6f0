"""Write the parts of the docs that come from the code. A test fails if they are out of date.

python scripts/make_docs.py
"""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bounds
import onlinelin as ol
from bounds import checking, figures, proving, streams
from bounds.catalog import theorems
from bounds.proving.coverage import COVERAGE
from onlinelin import catalog, distributed, evaluation, features, io, kernels, limits, links, losses, training
from onlinelin.compat import river, sklearn
from onlinelin.distributed.merging import require_mixable

DOCS = Path(__file__).parent.parent / "docs"
REFERENCE = {
    "onlinelin": ol, "onlinelin.kernels": kernels, "onlinelin.links": links, "onlinelin.losses": losses,
    "onlinelin.training": training, "onlinelin.io": io,
    "onlinelin.features": features, "onlinelin.evaluation": evaluation,
    "onlinelin.distributed": distributed, "onlinelin.compat.sklearn": sklearn, "onlinelin.compat.river": river,
    "bounds": bounds, "bounds.proving": proving, "bounds.streams": streams, "bounds.figures": figures,
}  # fmt: skip


def accepts(attempt: Any) -> bool:
    try:
        attempt()
    except ol.ParameterError:
        return False
    return True


def support() -> Iterator[str]:
    yield "| name | class | input | heads | kernel | weights | mixing | theorems |\n|---|---|---|---|---|---|---|---|"
    first_with: dict[str, str] = {}
    for name in catalog.LEARNERS:
        model = catalog.make(name, {}, lambda kind, key: 1.0 if (kind, key) == (ol.MarginPerceptron, "gamma") else None)
        is_tagger = isinstance(model, ol.StructuredPerceptron)
        heads = ["sequences" if is_tagger else "any classes" if model.takes_many_classes else model.task]
        heads += [head.__name__ for head in (ol.Multiclass, ol.OneVsRest) if accepts(lambda h=head, m=model: h(m))]
        flags = (
            "kernel" in model.parameters,
            model.takes_weights,
            accepts(lambda m=model: require_mixable(m)),
        )
        rows = "sentences" if is_tagger else "any, of a fixed width" if model.has_fixed_width else "any"
        about = ", ".join(f"[{theorem.name}](theorems.md#{theorem.name})" for theorem in checking.about(model))
        if about and first_with.setdefault(about, name) != name:
            about = f"as `{first_with[about]}`"
        cells = (
            f"`{name}`",
            f"`{model!r}`".replace("gamma=1.0", "gamma"),
            rows,
            ", ".join(heads),
            *("yes" if flag else "" for flag in flags),
            about,
        )
        yield f"| {' | '.join(cells)} |"


def statements() -> Iterator[str]:
    for theorem in theorems().values():
        summary = vars(type(theorem)).get("__doc__")
        is_first = theorem is next(t for t in theorems().values() if type(t).__module__ == type(theorem).__module__)
        texts = [inspect.getdoc(inspect.getmodule(type(theorem))) if is_first else None, summary]
        yield f"## {theorem.name}\n"
        yield from (f"{inspect.cleandoc(text)}\n" for text in texts if text)
        yield f"```math\n{theorem.inequality}\n```\n"
        yield f"- Assumes: {theorem.assumptions}.\n- Source: {theorem.source}."
        yield from proved(theorem.name)
        yield f"- Learners: {', '.join(theorem.kinds)}.{' A test attains it.' if theorem.tight() else ''}\n"


def proved(name: str) -> Iterator[str]:
    learners = [
        f"`{learner!r}`" + (f" with any {' and '.join(f'`{each}`' for each in for_every)}" if for_every else "")
        for learner, for_every in COVERAGE.get(name, ())
    ]
    if learners:
        yield f"- **[Proved](proving.md)** for {'; '.join(learners)}."


def size_limits() -> Iterator[str]:
    yield "| limit | value | of |\n|---|--:|---|"
    for name, text in re.findall(r'^(MAX_\w+) = .*\n"""(.*)"""', inspect.getsource(limits), re.MULTILINE):
        yield f"| `{name}` | {getattr(limits, name):,} | {text} |"


def signature(thing: Any) -> str:
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values() if p.name != "self"
    ]
    return str(inspect.Signature(parameters))


def prose(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(
        r"Args:\n((?:    .*\n?)+)", lambda found: re.sub(r"(?m)^(\w+): ", r"- `\1`: ", textwrap.dedent(found[1])), text
    )
    return re.sub(r"(?m)^>>> (.+\n?)+", lambda found: f"```pycon\n{found[0].rstrip()}\n```\n", text).strip()


def members(kind: type) -> Iterator[str]:
    """Those with a docstring, from the class and from any bases that are not listed themselves."""
    seen = set()
    for owner in kind.__mro__:
        is_listed = owner is not kind and getattr(ol, owner.__name__, None) is owner
        if (
            is_listed
            or not owner.__module__.startswith(("onlinelin", "bounds"))
            or (owner is not kind and owner.__name__ == "Component" and kind is not ol.Learner)
        ):
            break
        for name, member in vars(owner).items():
            is_described = inspect.isfunction(member) or hasattr(member, "fget") or hasattr(member, "attrname")
            if is_described and name[0] != "_" and member.__doc__ and name not in seen:
                seen.add(name)
                call = signature(member) if inspect.isfunction(member) else ""
                yield f"- `{name}{call}`: {' '.join(member.__doc__.split())}"
        for name, text in re.findall(r'(?m)^ +(?:self\.)?(\w+)(?::| =) .*\n +"""(.*)"""$', inspect.getsource(owner)):
            if name[0] != "_" and not inspect.isfunction(getattr(owner, name, None)):
                yield f"- `{name}`: {text}"


def reference() -> Iterator[str]:
    for title, module in REFERENCE.items():
        yield f"## {title}\n\n{prose(module)}\n"
        own = [name for name, thing in vars(module).items() if getattr(thing, "__module__", "") == module.__name__]
        for name in getattr(module, "__all__", own):
            thing = getattr(module, name)
            is_described = (inspect.isclass(thing) or inspect.isfunction(thing)) and thing.__doc__
            if (
                name[0] != "_"
                and is_described
                and not (dataclasses.is_dataclass(thing) and thing.__doc__.startswith(f"{name}("))
            ):
                listed = "\n".join(members(thing)) if inspect.isclass(thing) else ""
                yield (
                    "\n\n".join(filter(None, (f"### {name}", f"`{name}{signature(thing)}`", prose(thing), listed)))
                    + "\n"
                )


def pages() -> Iterator[tuple[Path, str]]:
    """Each page that has a generated part, as it should be."""
    for name, part in {
        "learners": support,
        "theorems": statements,
        "models": size_limits,
        "reference": reference,
    }.items():
        path = DOCS / f"{name}.md"
        before, start, rest = path.read_text(encoding="utf-8").partition("<!-- generated by scripts/make_docs.py -->\n")
        generated = "\n".join(part()).rstrip()
        yield path, f"{before}{start}\n{generated}\n\n{rest[rest.index('<!-- end -->') :]}"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
