"""Word embeddings, fed through a queue and trained by Hogwild.

The model says whether a word belongs with a bag of others: it adds up the bag's embeddings, and
compares the sum with the word's. One task makes batches, and several workers each read the rows
that a batch names and add their steps to the table, with no lock between them. Under mpiexec, the
workers of all ranks share the one table.

    python examples/embeddings.py
    mpiexec -n 2 python examples/embeddings.py
"""

from typing import NamedTuple

import numpy as np

import lanewise as lw

WORDS, TOPICS, WIDTH = 400, 8, 16
BATCHES, BATCH_SIZE, WORKERS, RATE = 300, 128, 3, 0.05


class Batch(NamedTuple):
    words: np.ndarray  # the word to judge for each bag, and then the bags' words, end to end
    lengths: np.ndarray
    belongs: np.ndarray


def make_batch(rng: np.random.Generator, size: int) -> Batch:
    """Word w is about topic w % TOPICS, which the model is never told."""
    topics, lengths = rng.integers(TOPICS, size=size), rng.integers(1, 6, size)
    belongs = rng.random(size) < 0.5
    judged = np.where(belongs, topics, (topics + rng.integers(1, TOPICS, size)) % TOPICS)
    about = np.concatenate([judged, np.repeat(topics, lengths)])
    return Batch(about + TOPICS * rng.integers(WORDS // TOPICS, size=len(about)), lengths, belongs)


def scores(rows: lw.Array, lengths: lw.Array) -> lw.Array:
    count = lengths.shape[0]
    bags = lw.ragged.lengths_sum(rows, lw.arange(count, rows.shape[0]), lengths)
    return lw.vecdot(rows[:count], bags) - 1


def loss(rows: lw.Array, lengths: lw.Array, belongs: lw.Array) -> lw.Array:
    signed = lw.where(belongs, -scores(rows, lengths), scores(rows, lengths))
    return lw.sum(lw.logaddexp(0, signed))


# The number of rows differs from batch to batch, so it is symbolic, and one trace serves them all.
step_for = lw.jit(
    lambda *batch: -RATE * lw.grad(loss)(*batch),
    specs=(
        lw.Spec((lw.Dim("rows", min=BATCH_SIZE), WIDTH), lw.float32),
        lw.Spec((BATCH_SIZE,), lw.int64),
        lw.Spec((BATCH_SIZE,), lw.bool),
    ),
)


def feed(queue: lw.Queue) -> None:
    for number in range(lw.dist.rank(), BATCHES, lw.dist.size()):
        queue.put(make_batch(np.random.default_rng(number), BATCH_SIZE))
    queue.close()


def train(queue: lw.Queue, table: lw.dist.SharedTable) -> int:
    steps = 0
    for words, lengths, belongs in queue:
        table.add(words, step_for(table.read(words), lengths, belongs))
        steps += 1
    return steps


def accuracy(table: lw.dist.SharedTable, batch: Batch) -> float:
    return float(lw.mean((scores(table.read(batch.words), batch.lengths) > 0) == batch.belongs))


def main() -> None:
    lw.dist.init()
    rng = np.random.default_rng(BATCHES)
    table = lw.dist.SharedTable(0.1 * rng.standard_normal((WORDS, WIDTH), np.float32))
    held_out = make_batch(rng, 2000)
    before = accuracy(table, held_out)
    lw.dist.barrier()

    queue = lw.Queue(2 * WORKERS)
    with lw.TaskGroup() as group:
        group.spawn(feed, queue)
        workers = [group.spawn(train, queue, table) for _ in range(WORKERS)]
    steps = lw.dist.all_reduce(sum(worker.result() for worker in workers))

    if lw.dist.rank() == 0:
        print(f"steps: {int(steps)}")
        print(f"accuracy before: {before:.3f}")
        print(f"accuracy after: {accuracy(table, held_out):.3f}")


if __name__ == "__main__":
    main()
