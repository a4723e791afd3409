"""Mathematics on arrays: eigenspaces, axes and manifolds. Nothing here knows of pictures."""
