"""What every trainable head shares: how it reads the encoder, and the training loop."""
