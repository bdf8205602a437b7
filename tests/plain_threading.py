"""Threading as vectorised NumPy: the reference for the kernel's results and for its speed."""

import numpy as np


def plain_threading(codes, library, window):
    energies, half = -np.log(library.factors), window // 2
    n_positions = energies.shape[1] - 2 * half
    rows = energies[np.pad(codes, half, constant_values=len(energies) - 1)]
    total = np.zeros((len(codes), n_positions), dtype=np.float32)
    for k in range(window):
        total += rows[k : k + len(codes), k : k + n_positions]
    sums = np.exp(-total) @ library.states[:, half : half + n_positions].T
    return sums / sums.sum(axis=1, keepdims=True)
