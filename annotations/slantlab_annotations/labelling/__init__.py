"""The queue, people's annotations, and the rule that resolves them into labels."""
