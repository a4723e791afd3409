"""Find the objects in a picture and outline them: on a backdrop, or where the user says."""
