"""Online linear and kernel learners at compiled speed."""

# Every name is imported on first use. Numba takes a quarter of a second to load, and a command must be able to answer
# Ctrl-C before that.
import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onlinelin import kernels as kernels
    from onlinelin import links as links
    from onlinelin import losses as losses
    from onlinelin.public import *  # noqa: F403
    from onlinelin.training import compare as compare
    from onlinelin.training import train as train

__version__ = "0.2.0"

_FROM_TRAINING = ("compare", "train")


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return [*importlib.import_module(f"{__name__}.public").__all__, *_FROM_TRAINING]
        if name.isidentifier() and not name.startswith("_"):
            if importlib.util.find_spec(f"{__name__}.{name}"):
                return importlib.import_module(f"{__name__}.{name}")
            home = importlib.import_module(f"{__name__}.{'training' if name in _FROM_TRAINING else 'public'}")
            if name in home.__all__:
                globals()[name] = getattr(home, name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
