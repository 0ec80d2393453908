import fcntl
import os
from pathlib import Path

import pytest
from support import ROOT, run_shell


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The work directory of `./run.sh demo`, which the first worker to need it trains for all of them."""
    base = tmp_path_factory.getbasetemp()
    work = Path(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base, "demo")
    with open(work.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not work.with_suffix(".log").exists():
            work.with_suffix(".log").write_text(run_shell(f"{ROOT}/run.sh demo --nj 1 --work {work}").stderr)
    return work
