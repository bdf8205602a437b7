"""What a residue's surroundings look like to both kinds of network."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn.layers import Pass

_STRIDES = (1, 2, 4, 8)


class Trunk(NamedTuple):
    """A window over the shared encoding, and then any number of residual blocks."""

    encoding_size: int
    window: int
    n_blocks: int
    width: int
    context: bool

    def project(self, run: Pass, size: int, gain: float = 1.0) -> np.ndarray:
        """`size` linear outputs for each residue."""
        x = run.windows(run.encode(self.encoding_size), self.window)
        if not self.n_blocks:
            return run.dense("hidden", x, size, self._centre(self.window, self.encoding_size), gain)
        x = run.dense("entry", x, self.width)
        for block in range(self.n_blocks):
            x = run.residual(x, partial(self._block, run, block))
        return run.dense("hidden", run.normalise(x), size, gain=gain)

    def _block(self, run: Pass, block: int, x: np.ndarray) -> np.ndarray:
        name, x = f"block{block}", run.normalise(x)
        if self.context and block % 3 == 2:
            # Running averages tell a residue about the region on either side of it.
            x = run.smooth(run.gate(run.dense(f"{name}.in", x, 2 * self.width, slice(None))))
        else:
            n_windows_before = block - block // 3 * self.context
            x = run.windows(x, 3, _STRIDES[n_windows_before % len(_STRIDES)])
            context = self._centre(3, self.width) if block % 2 else None
            x = run.gate(run.dense(f"{name}.in", x, self.width, context))
        return run.dense(f"{name}.out", x, self.width, gain=0.5)

    def _centre(self, window: int, width: int) -> slice | None:
        return slice(window // 2 * width, (window // 2 + 1) * width) if self.context else None
