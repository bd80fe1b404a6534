import os
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
THINNED_TO = 5  # of so many cases of a test that is marked `thinned`, one runs outside CI


def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in (item for item in items if item.get_closest_marker("thinned") and not os.environ.get("CI")):
        if seen[item.path, item.originalname] % THINNED_TO:
            item.add_marker(pytest.mark.skip(reason="runs where CI is set"))
        seen[item.path, item.originalname] += 1


@pytest.fixture
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("the shared data sets are absent")
    return ROOT.parent / "shared"


@pytest.fixture
def penguins():
    return ROOT / "examples" / "penguins.csv"
