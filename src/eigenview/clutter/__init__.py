"""Objects that are partly hidden, or that stand in clutter: learned views laid over a picture."""
