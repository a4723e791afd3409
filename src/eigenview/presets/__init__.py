"""Which parts make a model: the presets for rigid objects, ``learn`` and ``load``."""
