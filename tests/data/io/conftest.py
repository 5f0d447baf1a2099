import pytest

from hdgram import read


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        lines = "\n".join(content) + "\n" if isinstance(content, list) else content
        (tmp_path / name).write_bytes(lines.encode() if isinstance(lines, str) else lines)
        return tmp_path / name

    return save


@pytest.fixture
def reading(saved):
    return lambda content, name="t.csv", **options: read(saved(content, name), **options)
