"""Reading handwritten digits with a small network, trained in mixed precision.

The weights and the activations are float16, and Nesterov's method updates float32 masters. Under
`mpiexec` each rank takes its share of every batch, and all end with the same weights.

    python examples/digits.py [O0 | O1 | O2 | O3]...
    mpiexec -n 2 python examples/digits.py
"""

import sys
from itertools import pairwise

import numpy as np
from sklearn.datasets import load_digits

import lanewise as lw

WIDTHS, BATCH_SIZE, EPOCHS = (64, 128, 10), 64, 10

Layers = list[dict[str, lw.Array]]


def initial_layers(key: lw.Array) -> Layers:
    keys = lw.random.split(key, len(WIDTHS) - 1)
    return [
        {"weights": lw.random.normal(k, (m, n)) * (2 / m) ** 0.5, "bias": lw.zeros(n)}
        for k, (m, n) in zip(keys, pairwise(WIDTHS), strict=True)
    ]


def logits(layers: Layers, images: lw.Array) -> lw.Array:
    *hidden, last = layers
    x = images
    for layer in hidden:
        x = lw.nn.relu(x @ layer["weights"] + layer["bias"])
    return x @ last["weights"] + last["bias"]


def loss(layers: Layers, images: lw.Array, labels: lw.Array) -> lw.Array:
    return lw.nn.cross_entropy(logits(layers, images), labels)


def train(level: str, images: np.ndarray, labels: np.ndarray) -> lw.amp.State:
    starts = range(0, len(images), BATCH_SIZE)
    rate = lw.schedules.cosine(0.1, steps=EPOCHS * len(starts))
    optimizer = lw.optim.sgd(rate, momentum=0.9, nesterov=True)
    trainer = lw.amp.Trainer(loss, optimizer, level=level, dtype=lw.float16, distributed=True)
    state = trainer.init(initial_layers(lw.random.key(0)))
    for epoch in range(EPOCHS):
        order = np.random.default_rng(epoch).permutation(len(images))
        for start in starts:
            mine = order[start : start + BATCH_SIZE][lw.dist.rank() :: lw.dist.size()]
            _, state = trainer.step(state, images[mine], labels[mine])
    return state


def main() -> None:
    lw.dist.init()
    pixels, labels = load_digits(return_X_y=True)
    images = (pixels / 16).astype(np.float32)
    held_out, training = np.split(
        np.random.default_rng(0).permutation(len(images)), [len(images) // 5]
    )
    for level in sys.argv[1:] or ["O2"]:
        state = train(level, images[training], labels[training])
        guesses = lw.argmax(logits(state.params, lw.asarray(images[held_out])), axis=1)
        if lw.dist.rank() == 0:
            print(f"{level} accuracy: {np.mean(np.asarray(guesses) == labels[held_out]):.4f}")
            print(f"{level} skipped steps: {int(state.skipped)}")
            print(f"{level} loss scale: {float(state.loss_scale):.0f}")


if __name__ == "__main__":
    main()
