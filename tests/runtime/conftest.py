import sys

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty current folder to import from. Call it to write files, and what they define is forgotten."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    yield write
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in repr(getattr(module, "__spec__", "")):
            del sys.modules[name]


@pytest.fixture
def called():
    """What each subject returns when one worker, in a check of its own, loads and calls them in turn."""
    from kwikcheck.runtime.guard import guarded, load_guarded
    from kwikcheck.runtime.parallel import Pool
    from kwikcheck.runtime.subject import locate

    def call(subjects):
        loaded = [load_guarded(subject, 30) for subject in subjects]
        with guarded(30):
            return [each() for each in loaded]

    def in_worker(*given, scheduler=None):
        subjects = [locate(each, {}, "learner") for each in given]
        with Pool(1, scheduler) as pool:
            pool.preload("kwikcheck.runtime.guard")
            (answers,) = pool.map(call, [subjects])
        return answers[0] if len(given) == 1 else answers

    return in_worker
