"""From a picture to vectors: find the objects, cut them out at one size, and describe them."""
