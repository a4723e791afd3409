"""A pretrained vision transformer that names and checks what the gradients have fitted."""
