"""Shipped models, the recipes that made them, and running a model over many proteins."""

from sklearn_ssp.models.distillation import distil
from sklearn_ssp.models.loading import load_model
from sklearn_ssp.models.recipes import make_recipe
from sklearn_ssp.models.streaming import StreamingPipeline, predict_stream

__all__ = ["StreamingPipeline", "distil", "load_model", "make_recipe", "predict_stream"]
