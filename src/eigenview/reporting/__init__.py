"""Pictures of what a model learned and of what it answers."""
