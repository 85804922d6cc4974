import pytest

from scripts.generate import FILES, ROOT


@pytest.mark.parametrize("path", FILES)
def test_a_generated_file_is_up_to_date(path):
    assert (ROOT / path).read_text(encoding="utf-8") == FILES[path](), "run scripts/generate.py"
