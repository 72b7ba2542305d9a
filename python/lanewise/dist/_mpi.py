"""The library's transport, over mpi4py. lanewise/dist.h says what each method must do."""

import sys
import time
from collections.abc import Callable
from typing import Any

from mpi4py import MPI

_TYPES = {"float32": MPI.FLOAT, "float64": MPI.DOUBLE, "uint64": MPI.UINT64_T}


def world(launched: int) -> Any:
    """All the ranks. An MPI that is not the launcher's sees each process as a job of its own."""
    if not MPI.Is_initialized():
        MPI.Init_thread()
    if launched > 1 and MPI.COMM_WORLD.size == 1:
        raise RuntimeError(
            f"dist.init: {launched} processes were started, but MPI sees only this one. Use the "
            f"mpiexec that belongs to mpi4py's MPI, which is {MPI.get_vendor()[0]}"
        )
    return MPI.COMM_WORLD


class Window:
    def __init__(self, comm: Any, initial: memoryview) -> None:
        # Each rank has whole cache lines, and at least one, even if it has no rows.
        self._window = window = MPI.Win.Allocate((len(initial) // 64 + 1) * 64, 1, comm=comm)
        window.Lock_all(MPI.MODE_NOCHECK)
        memoryview(window.tomemory())[: len(initial)] = initial
        window.Sync()
        comm.Barrier()

    def close(self) -> None:
        self._window.Unlock_all()
        self._window.Free()

    def access_rows(
        self, rank: int, adds: int, rows: list[int], width: int, dtype: str, data: memoryview
    ) -> None:
        element = _TYPES[dtype]
        row = element.Create_contiguous(width)
        chosen = row.Create_indexed_block(1, rows).Commit()
        try:
            if adds:
                self._window.Accumulate([data, element], rank, (0, 1, chosen), MPI.SUM)
            else:  # a plain Get would not be atomic
                self._window.Get_accumulate(
                    [bytearray(), element], [data, element], rank, (0, 1, chosen), MPI.NO_OP
                )
            self._window.Flush(rank)
        finally:
            chosen.Free()
            row.Free()


class Transport:
    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Intracomm):
            raise TypeError(f"dist.init: needs an mpi4py communicator, not {type(comm).__name__}")
        self._comm = comm.Dup()
        self._requests: dict[int, MPI.Request] = {}

    def start_sum(self, slot: int, data: memoryview, dtype: str) -> None:
        self._requests[slot] = self._comm.Iallreduce(MPI.IN_PLACE, [data, _TYPES[dtype]], MPI.SUM)

    def start_broadcast(self, slot: int, data: memoryview, root: int) -> None:
        self._requests[slot] = self._comm.Ibcast([data, MPI.BYTE], root)

    def start_gather(
        self, slot: int, data: memoryview, counts: list[int], offsets: list[int]
    ) -> None:
        self._requests[slot] = self._comm.Iallgatherv(
            MPI.IN_PLACE, (data, counts, offsets, MPI.BYTE)
        )

    def is_done(self, slot: int) -> bool:
        return bool(self._requests[slot].Test())

    def open_window(self, initial: memoryview) -> Window:
        return Window(self._comm, initial)

    def end_job(self, message: str) -> None:
        try:
            print(message, file=sys.stderr, flush=True)
            sys.stdout.flush()
            time.sleep(0.1)  # for the launcher to pass that on
        finally:
            MPI.COMM_WORLD.Abort(1)

    def leave(self, finish: Callable[[], None]) -> None:
        """A program that has ended MPI itself has nobody left to take leave of."""
        if not MPI.Is_finalized():
            finish()
