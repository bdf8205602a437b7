"""Numerical cores: arrays in, arrays out. Nothing here is public."""
