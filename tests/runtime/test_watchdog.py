import pytest

from kwikcheck.runtime.watchdog import last_words


@pytest.mark.parametrize(
    ("written", "file"),
    [
        (r"C:\code\utils.py", r"C:\code\utils.py"),
        (r"C:\xlearn\x64\u0001\mine.py", r"C:\xlearn\x64\u0001\mine.py"),
        (r"C:\caf\xe9\\u03b5.py", "C:\\café\\ε.py"),
    ],
)
def test_a_windows_path_is_read_from_a_crash(written, file, tmp_path):
    (tmp_path / "7.trace").write_text(f'Fatal Python error: Aborted\n  File "{written}", line 3 in f\n')
    (tmp_path / "7.step").write_bytes(bytes(8))
    assert last_words(str(tmp_path), 7).frames == [(file, 3)]
