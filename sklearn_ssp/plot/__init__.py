"""Pictures, in the style of scikit-learn's displays."""

from sklearn_ssp.plot.chains import PairMapDisplay, TopologyDisplay, TrackDisplay
from sklearn_ssp.plot.fitting import AnnealingDisplay, FeatureMapDisplay, SwarmDisplay
from sklearn_ssp.plot.report import render_report

__all__ = [
    "AnnealingDisplay",
    "FeatureMapDisplay",
    "PairMapDisplay",
    "SwarmDisplay",
    "TopologyDisplay",
    "TrackDisplay",
    "render_report",
]
