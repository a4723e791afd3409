"""Template matching: score every upright placement, or find a template at any angle and size."""

from eigenview.templates.hit import Hit
from eigenview.templates.scores import score_map
from eigenview.templates.template import Template, find

__all__ = ["Hit", "Template", "find", "score_map"]
