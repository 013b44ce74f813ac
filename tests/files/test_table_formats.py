import subprocess
import sys

import pytest

from fairtrial.files.tables.formats import declares_table
from fairtrial.files.text import Text


@pytest.mark.parametrize(
    ("content", "declared"),
    [
        ('{"a": 1}\n', True),
        ('[{"a": 1}]', True),
        ("% note\n@relation r\n", True),
        ("1 1:0.5 3:2\n", True),
        ("a,b\n1,2\n", False),
        ("A line of prose.\n", False),
    ],
)
def test_only_some_formats_declare_a_table(content, declared):
    assert declares_table(Text("f", content)) is declared


@pytest.mark.slow
def test_recognising_a_format_does_not_load_pandas():
    script = "import sys; from fairtrial.files.tables.formats import is_binary; is_binary(b'1'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "fairtrial.files.tables.formats" in loaded
    assert "pandas" not in loaded
