import pytest

from onlinelin import io


@pytest.fixture
def read(tmp_path):
    """Writes a table, and reads it as (a dict for each row, the labels)."""

    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        X, y = io.read(tmp_path / name, **options)
        return X.to_dicts(), y.tolist()

    return read
