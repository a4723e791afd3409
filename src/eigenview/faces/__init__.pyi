from .presets import learn as learn
