"""A synthetic shop to try the program on."""
