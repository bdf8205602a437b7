"""The neural networks: layers, trunk, tasks, training and calibration."""
