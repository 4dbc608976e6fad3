"""Training the shared encoder's adapters, with all heads together."""
