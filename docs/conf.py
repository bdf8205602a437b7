"""Sphinx's settings. The site's root is the project's, so links work there and in a clone."""

from importlib import metadata

project, release = "sklearn_ssp", metadata.version("sklearn-ssp")
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "benchmarks/README.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "code"
napoleon_use_ivar = True
autodoc_typehints, autodoc_member_order = "none", "bysource"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,Pipeline,BaseException,tuple",
    # The methods through which estimators meet. Users have no need of them.
    "exclude-members": "check_parameters,check_tracks,decode,fit_targets,likely_pairs,map_scorers,"
    "mark_as_start,metric,places,predict_estimates,relatives_as_a3m,residues,starting_point,"
    "state_codes,tasks,under_query",
}


def is_plumbing(_app, _kind, name, item, _skip, _options):
    """scikit-learn documents its own methods, and a named tuple's fields have no text."""
    is_inherited = str(getattr(item, "__module__", "")).startswith("sklearn.")
    is_field = type(item).__name__ == "_tuplegetter"
    return is_inherited or is_field or name.endswith("_request") or None


def setup(app):
    app.connect("autodoc-skip-member", is_plumbing)
