"""The ESM-2 language models: their weights, their runtime, and features from them."""
