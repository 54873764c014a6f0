"""Compiled code on disk. An entry that is missing, damaged or cannot be written is only a miss."""

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba

_CHECKSUM_BYTES = 32
_HERE = Path(__file__).parent


def read(name: str, key: str) -> bytes | None:
    for folder in folders():
        with suppress(OSError):
            content = (folder / _file_name(name, key)).read_bytes()
            code = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(key, code):
                return code
    return None


def write(name: str, key: str, code: bytes) -> None:
    """Store an entry in the first folder that takes it. It appears whole, so processes may race to write it."""
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as private:
                partial = Path(private, "partial")
                partial.write_bytes(_checksum(key, code) + code)
                partial.replace(folder / _file_name(name, key))
            return


def folders() -> list[Path]:
    """Return NUMBA_CACHE_DIR's if that is set; else the package's own, and then the user's."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "onlinelin")]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [_HERE / "__pycache__", Path(home, "onlinelin")]


def _file_name(name: str, key: str) -> str:
    return f"{name}-{_checksum(key, b'').hex()[:32]}.compiled"


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(_toolchain() + key.encode() + code).digest()


@cache
def _toolchain() -> bytes:
    """Return a digest of what shapes all compiled code: Python, Numba, its settings, and this folder's source."""
    settings = (sys.version, numba.__version__, int(numba.config.OPT), numba.config.BOUNDSCHECK)
    sources = [path.read_bytes() for path in sorted(_HERE.glob("*.py"))]
    return hashlib.sha256(b"".join([repr(settings).encode(), *sources])).digest()
