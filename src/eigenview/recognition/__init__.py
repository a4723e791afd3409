"""From a picture to its matches: the pipeline, the decision, and tracking."""
