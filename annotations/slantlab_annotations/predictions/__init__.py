"""What each model version says about each article. A prediction is never a label."""
