import json
from pathlib import Path

import pytest

import kwikcheck
from kwikcheck.errors import UsageError
from kwikcheck.results.files import KINDS

STORED = sorted((Path(__file__).parent / "samples").rglob("*.json"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_stored_file_opens_and_survives_saving(path, tmp_path):
    result = kwikcheck.load(path)
    assert (result.format, result.kind) == (2, json.loads(path.read_bytes())["kind"])
    kwikcheck.save(result, tmp_path / "again.json")
    assert kwikcheck.load(tmp_path / "again.json") == result


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_truncated_file_is_refused(kind, share, samples, tmp_path):
    whole = samples[kind].read_bytes().rstrip()
    (tmp_path / "cut.json").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(UsageError, match="truncated"):
        kwikcheck.load(tmp_path / "cut.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[1, 2]", "not a kwikcheck result"),
        (b'{"cells": [], "nbformat": 4}', "not a kwikcheck result"),
        (b'{"format": 1, "kind": "Deployment"}', "not a kwikcheck result"),
        (b"\x89PNG\r\n\x1a\n", "not a whole JSON file"),
        (b'{"format": 1, "kind": "check"}', "damaged at verdict"),
    ],
)
def test_foreign_file_is_refused(content, cause, tmp_path):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        kwikcheck.load(tmp_path / "other.json")


def test_newer_file_is_refused_and_the_old_report_kept(samples, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps(json.loads(samples["bound"].read_bytes()) | {"format": 3}))
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(UsageError, match="newer kwikcheck"):
        kwikcheck.report([samples["bound"], tmp_path / "new.json"], tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == "earlier"
