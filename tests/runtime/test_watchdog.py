import time

import pytest

from kwikcheck.runtime.guard import guarded, load_guarded
from kwikcheck.runtime.parallel import Pool
from kwikcheck.runtime.subject import locate
from kwikcheck.runtime.watchdog import WorkerDied, last_words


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


def hangs_after_loading(subject):
    from kwikcheck.runtime.watchdog import watchdog  # the worker's own

    with guarded(0.2):
        watchdog.beat(7)
        load_guarded(subject, 0.2)
        time.sleep(3)


def test_a_hang_is_seen_after_an_inner_guard_has_ended(project):
    project({"slow.py": "import time\ntime.sleep(0.5)\nMine = 1\n"})
    with Pool(1) as pool, pytest.raises(WorkerDied) as caught:
        list(pool.map(hangs_after_loading, [locate("slow.py:Mine", {}, "learner")]))
    (file, _), *_ = caught.value.frames  # and not in the import, which has longer
    assert (caught.value.cause.split()[0], caught.value.step, file) == ("Timeout", 7, __file__)
