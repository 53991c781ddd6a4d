"""Set up what the tests need, and run them. Arguments are passed to pytest."""

import os
import sys

from environment import ROOT, TEST, ensure

if __name__ == "__main__":
    ensure(TEST)

    import pytest

    os.chdir(ROOT)
    sys.exit(pytest.main(["--numprocesses=2", "--dist=loadfile", *sys.argv[1:]]))
