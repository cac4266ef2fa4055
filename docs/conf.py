"""The manual as a site: `make docs`."""

import sklearn_rank

project, release = "sklearn-rank", sklearn_rank.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"
templates_path = ["templates"]
exclude_patterns = ["templates"]
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
suppress_warnings = ["ref.ref"]  # inherited docstrings name labels in the manual of scikit-learn
