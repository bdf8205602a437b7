"""A wider and deeper local network that starts from all that a smaller one has learned."""

import numpy as np
from track_blending import network_of

from sklearn_ssp.nn.local import STATES_TASK


def grow(small, large):
    """Give the fitted `large` the outputs of `small`, but for rounding and its running averages.

    New units keep their random inputs, and start with no effect on anything after them.
    """
    [old], [new] = small.networks_, large.networks_
    width, wider = small.width, large.width
    # New channels start at zero, which lowers each row's root mean square.
    scale = np.float32(width / wider) ** 0.5
    channels = np.arange(width)

    def put(name, rows, columns, factor=1):
        new[f"{name}.matrix"][:, columns] = 0
        new[f"{name}.matrix"][np.ix_(rows, columns)] = factor * old[f"{name}.matrix"]
        new[f"{name}.bias"][columns] = old[f"{name}.bias"]

    for name, array in new.items():
        if (
            name.endswith(("bias", "context"))
            or name.startswith(("entry", "output"))
            or ".out." in name
        ):
            array[...] = 0
    new["encoding"][...] = old["encoding"]
    put("entry", range(len(old["entry.matrix"])), channels)
    for block in (f"block{k}" for k in range(small.n_blocks)):
        n_units, n_taps = len(old[f"{block}.out.matrix"]), len(old[f"{block}.in.matrix"]) // width
        units = np.arange(n_units) if n_taps > 1 else _averaging_units(width, wider)
        gated = np.concatenate([units, units + n_units * wider // width])
        put(f"{block}.in", (wider * np.arange(n_taps)[:, None] + channels).ravel(), gated, scale)
        if (context := f"{block}.in.context") in old:
            new[context][np.ix_(channels, gated)] = scale * old[context]
        put(f"{block}.out", units, channels)
    hidden = np.arange(small.hidden_size)
    put("hidden", channels, hidden, scale)
    put("output", hidden, np.r_[network_of(large).columns[STATES_TASK]])
    # New channels get a gradient only through weights that read them.
    rng = np.random.default_rng(0)
    new["hidden.matrix"][width:] = rng.normal(0, wider**-0.5, new["hidden.matrix"][width:].shape)
    return large


def _averaging_units(width, wider):
    """The wider block's units whose running averages have the nearest spans, both ways."""
    forwards = np.linspace(0, wider // 2 - 1, width // 2).round().astype(int)
    return np.concatenate([forwards, forwards + wider // 2])
