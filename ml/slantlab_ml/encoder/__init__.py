"""One pass of a pretrained encoder per article, shared by every head."""
