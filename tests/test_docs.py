"""Every sh and python block of the manual runs, page by page, in an empty folder.

A block that starts with "# FILE.py" is saved as that file, and a command marked "# exit N" must exit so.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(command, expected=0):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == expected, f"{command[-1]}\n{done.stdout}\n{done.stderr}"

    script = []
    for language, block in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\S+\.\w+)\n", block):
            (tmp_path / named[1]).write_text(block if named[1].endswith(".py") else block[named.end() :])
        elif language == "python":
            script.append(block)
        else:
            marked = re.sub(r"\s+# exit (\d)$", r" && exit 9 || test $? -eq \1", block, flags=re.MULTILINE)
            run(["bash", "-e", "-c", marked])
    if script:  # one process, since later blocks use the names of earlier ones
        (tmp_path / "page_examples.py").write_text("\n".join(script))
        run([sys.executable, "page_examples.py"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
