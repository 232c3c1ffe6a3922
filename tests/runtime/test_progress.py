import sys
import warnings

import rich.console

from kwikcheck.runtime.progress import progress_bar


def test_a_notebook_without_widgets_gets_no_warning(monkeypatch):
    monkeypatch.setattr(rich.console, "_is_jupyter", lambda: True)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        with progress_bar("check", 1) as advance_to:
            advance_to(0.5, "half")
    assert shown == []
