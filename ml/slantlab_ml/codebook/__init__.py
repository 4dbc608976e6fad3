"""What a study asks: its variables, their answers, and how a codebook may change. Nothing here imports torch."""
