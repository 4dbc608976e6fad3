"""What reviewers do: settle disagreements, answer comments, mend sentences, and watch agreement."""
