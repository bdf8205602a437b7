"""The estimators. Saved models name these modules, so they are part of the storage format."""
