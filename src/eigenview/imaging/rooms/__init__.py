"""Objects that turn in a room, before a still camera: what turns is the object."""
