"""The command as a shell runs it, with its output piped or redirected."""

import os
import resource
import subprocess
import sys

import pytest

KWIKCHECK = [sys.executable, "-m", "kwikcheck"]


@pytest.mark.parametrize(
    ("command", "code"),
    [("bound", 0), ("--help", 0), ("check-log l.csv --delta 0.05 --json l.json", 3), ("check-log none", 2)],
)
def test_a_closed_pipe_does_not_change_the_exit_code(tmp_path, command, code):
    (tmp_path / "l.csv").write_text("run,step,error,epsilon\n1,1,0,1\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*KWIKCHECK, *command.split()], cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == code
    assert (tmp_path / "l.json").exists() == ("--json" in command)


@pytest.mark.parametrize("name", ["/dev/stdout", "all.log"])
def test_the_file_that_collects_the_output_is_not_replaced(tmp_path, name):
    collected = tmp_path / "all.log"
    collected.write_text("earlier\n")
    with collected.open("a") as stream:
        done = subprocess.run([*KWIKCHECK, "bound", "1+1", "--json", name], cwd=tmp_path, stdout=stream)
    assert (done.returncode, collected.read_text()) == (2, "earlier\n")


@pytest.mark.parametrize("command", ["bound", "bound 1/x x=1..2:999 --csv sweep.csv"])
def test_running_out_of_room_is_a_plain_error(tmp_path, command):
    with (tmp_path / "out.txt").open("w") as stream:
        done = subprocess.run(
            [*KWIKCHECK, *command.split()],
            cwd=tmp_path,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
            stdout=stream,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 2
    assert done.stderr.startswith("error: ")
    assert "Traceback" not in done.stderr
