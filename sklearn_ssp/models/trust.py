"""How far each shipped model's pairs can be trusted, as benchmarks/accuracy.py measured it."""

# On BetaSheet916, in per cent: the reported pairs that are right, and the true ones that are found.
PAIR_PRECISION_AND_RECALL = {
    "default": (63.5, 10.5),
    "esm2-8m": (65.5, 23.3),
    "esm2-35m": (72.8, 47.9),
    "esm2-150m": (84.5, 68.5),
    "esm2-650m": (87.7, 75.4),
}
