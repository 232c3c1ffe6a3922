import os
import sys

# `python -m` puts the current folder first, where a random.py would hide the standard library's.
if not sys.flags.safe_path and sys.path[0] == os.getcwd():
    sys.path.append(sys.path.pop(0))

from kwikcheck.cli.app import main

main()
