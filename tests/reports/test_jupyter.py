"""A notebook's session, in a real kernel."""

import html
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_cell(tmp_path, monkeypatch):
    for folder in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(folder, str(tmp_path))
    manager, client = start_new_kernel(cwd=tmp_path)

    def run_cell(source):
        outputs = []
        reply = client.execute_interactive(source, output_hook=outputs.append, timeout=300)["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return [output["content"] for output in outputs]

    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel()


def test_a_class_from_a_cell_is_checked_and_its_result_displays(run_cell):
    run_cell((ROOT / "examples/my_learner.py").read_text())
    outputs = run_cell("import kwikcheck\nkwikcheck.check(Counts, family='tabular', budget=2_000_000)")
    (shown,) = (output["data"] for output in outputs if "data" in output and "execution_count" in output)
    page = html.unescape(shown["text/html"])
    assert "<title>Counts: refuted" in page
    assert "image/svg+xml" in page
