"""Timing several contenders fairly in one run."""

import gc
import time
from collections.abc import Callable, Mapping

FEWEST_ROUNDS = 5
LEAST_SECONDS = (
    4.0  # a shared machine is slow for seconds at a time, so quick work gets more rounds
)
SETTLE_SECONDS = 0.02
SAMPLE_SECONDS = 0.01


def _seconds_per_call(work: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def _settle(seconds: float) -> None:
    """Sleep until the last contender's threads stop spinning, which takes OpenMP's 0.2 s."""
    for _ in range(50 if seconds else 0):
        start = time.process_time()
        time.sleep(seconds)
        if time.process_time() - start < seconds / 10:
            return


def best_times(
    contenders: Mapping[str, Callable[[], object]],
    seconds: float = LEAST_SECONDS,
    settle: float = SETTLE_SECONDS,
) -> dict[str, float]:
    """The seconds per call of each: warmed up, interleaved, the best of equally many samples."""
    calls = {}
    for name, work in contenders.items():
        work()
        calls[name] = max(1, round(SAMPLE_SECONDS / _seconds_per_call(work, 2)))
    best = dict.fromkeys(contenders, float("inf"))
    rounds, end = 0, time.perf_counter() + seconds
    gc.disable()
    try:
        while rounds < FEWEST_ROUNDS or time.perf_counter() < end:
            rounds += 1
            for name, work in contenders.items():
                _settle(settle)
                best[name] = min(best[name], _seconds_per_call(work, calls[name]))
    finally:
        gc.enable()
    return best
