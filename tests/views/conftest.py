import os
from pathlib import Path

import pytest


@pytest.fixture
def snapshot():
    """Gives the stored text. With FAIRTRIAL_UPDATE_SNAPSHOTS set it first stores the new one, for you to review."""

    def stored(name, text):
        file = Path(__file__).with_name("snapshots") / name
        if os.environ.get("FAIRTRIAL_UPDATE_SNAPSHOTS"):
            file.write_text(text, encoding="utf-8")
        return file.read_text(encoding="utf-8")

    return stored
