"""The only services that a lower layer gets from a higher one. `kwikcheck/__init__.py` provides them.

A result prints itself without knowing how reports are made, and an entry may use another by name
without knowing the catalogue that holds them both.
"""

from collections.abc import Callable
from typing import Any

result_as_text: Callable[[Any], str]
result_as_html: Callable[[Any], str]
catalogue_entry: Callable[[str], Any]
