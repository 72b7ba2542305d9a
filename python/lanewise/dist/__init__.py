"""Work over many processes, which are called ranks.

Start a program with `mpiexec -n N`, and call `init` first. The same program runs as one process,
with no MPI installed, and then each collective is the identity. Every rank must make the same
collective calls in the same order.
"""

from ._collectives import all_gather, all_reduce, average_gradients, barrier, broadcast, vmap
from ._job import init, rank, size
from ._table import SharedTable

__all__ = [
    "SharedTable",
    "all_gather",
    "all_reduce",
    "average_gradients",
    "barrier",
    "broadcast",
    "init",
    "rank",
    "size",
    "vmap",
]
