"""Timing several contenders fairly in one run."""

import gc
import time
from collections.abc import Callable, Mapping

ROUNDS = 7
SETTLE_SECONDS = 0.05  # long enough for the last contender's spinning threads to go to sleep
SAMPLE_SECONDS = 0.02


def _seconds_per_call(work: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def best_times(
    contenders: Mapping[str, Callable[[], object]], rounds: int = ROUNDS
) -> dict[str, float]:
    """The seconds per call of each: warmed up, interleaved, and the best of `rounds` samples."""
    calls = {}
    for name, work in contenders.items():
        work()
        calls[name] = max(1, round(SAMPLE_SECONDS / _seconds_per_call(work, 2)))
    best = dict.fromkeys(contenders, float("inf"))
    gc.disable()
    try:
        for _ in range(rounds):
            for name, work in contenders.items():
                time.sleep(SETTLE_SECONDS)
                best[name] = min(best[name], _seconds_per_call(work, calls[name]))
    finally:
        gc.enable()
    return best
