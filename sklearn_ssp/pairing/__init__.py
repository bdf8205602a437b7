"""The pair networks: dense and listed, with their sampling, scores and calibration."""
