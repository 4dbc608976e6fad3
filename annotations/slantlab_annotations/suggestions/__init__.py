"""What outside models say about articles. A machine's answer is never a label or a vote."""
