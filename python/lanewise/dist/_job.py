"""Joining the other processes, and leaving them."""

import atexit
import os
import sys
from types import TracebackType
from typing import TYPE_CHECKING, Any

from .. import _core

if TYPE_CHECKING:
    from ._mpi import Transport

# Launchers that give a process its rank, but not always the number of ranks.
_RANK_VARIABLES = ("PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE")

_joined: list[Any] = []  # the communicator, once there is one


def init(comm: Any = None) -> None:
    """Joins the processes that `mpiexec` started. A lone process does nothing, and needs no MPI.

    From here on, an exception that a rank does not catch ends the whole job.

    comm: an mpi4py communicator, to join only its ranks.
    """
    if _joined:
        if comm is not None and comm != _joined[0]:
            raise ValueError("dist.init: this process has already joined another communicator")
        return
    launched = _core.dist_launched_size()
    may_have_company = launched > 1 or (
        launched == 0 and any(name in os.environ for name in _RANK_VARIABLES)
    )
    if comm is None and not may_have_company:
        return
    try:
        from . import _mpi
    except (ImportError, RuntimeError) as error:  # the second, if mpi4py finds no MPI
        raise ImportError(
            f"dist.init: this process was started as one of several, and needs mpi4py and an MPI "
            f"to reach the others ({error}). Install them with: pip install mpi4py mpich"
        ) from error
    comm = _mpi.world(launched) if comm is None else comm
    transport = _mpi.Transport(comm)
    _core.dist_init(transport, comm.rank, comm.size)
    _joined.append(comm)
    _end_job_on_exceptions(transport, f"Rank {comm.rank} of {comm.size}")
    atexit.register(transport.leave, _core.dist_finish)


def _end_job_on_exceptions(transport: "Transport", who: str) -> None:
    previous, member = sys.excepthook, os.getpid()

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        try:
            previous(kind, error, trace)
        finally:
            if os.getpid() == member:
                transport.end_job(f"{who} failed: {kind.__name__}: {error}")

    sys.excepthook = hook


def rank() -> int:
    """This process's number, from 0."""
    return _core.dist_rank()


def size() -> int:
    """The number of processes."""
    return _core.dist_size()
