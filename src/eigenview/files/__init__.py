"""Reading and writing: pictures, manifests and the model file's container."""
