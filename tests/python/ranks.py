"""Starting a program on several ranks of this machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TIMEOUT = 120


def mpi_program(peer, name):
    """The one beside this Python, where PyPI's MPI puts it, or else the one on the path."""
    peer("mpi4py")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = shutil.which(name, path=path)
    if not found:
        give_up = pytest.fail if os.environ.get("LANEWISE_REQUIRE_PEERS") else pytest.skip
        give_up(f"{name} is not installed")
    return found


def launch_command(peer, size, *command, check=True):
    settings = {
        "MPIEXEC_TIMEOUT": str(TIMEOUT),  # on which mpiexec ends its ranks too
        "LANEWISE_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        # Shared memory and loopback only, and more ranks than cores.
        "FI_PROVIDER": "tcp",
        "FI_TCP_IFACE": "lo",
        "UCX_TLS": "self,sm",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    done = subprocess.run(
        [mpi_program(peer, "mpiexec"), "-n", str(size), *map(str, command)],
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT + 10,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def launch(peer, size, *arguments, check=True):
    """Runs Python with these arguments."""
    return launch_command(peer, size, sys.executable, *arguments, check=check)
