from importlib import import_module

import pytest

from kwikcheck.runtime.definitions import definitions

FILES = {
    "sizes.py": "LARGEST = 50\nUNUSED = 1\n",
    "claims.py": """
from sizes import LARGEST
def draw(low):
    return range(low, LARGEST)  # a comment
class Base:
    def __init__(self):
        self.low = 3
        self.width = 1.96
class Mine(Base):
    def scenarios(self):
        return draw(self.low)
    def run(self):
        return self.width * 7
class Other:
    scenarios = 99
""",
}


@pytest.mark.parametrize(
    ("old", "noticed"),
    [
        ("50", True),
        ("3", True),
        ("range", True),
        ("1.96", False),
        ("7", False),
        ("99", False),
        ("comment", False),
        ("UNUSED", False),
    ],
)
def test_an_edit_is_noticed_only_in_what_the_member_uses(project, old, noticed):
    project(FILES)
    kind = import_module("claims").Mine
    before = definitions(kind, ["scenarios"])
    project({name: text.replace(old, f"{old}0") for name, text in FILES.items()})
    assert (definitions(kind, ["scenarios"]) != before) == noticed
