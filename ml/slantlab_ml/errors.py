class SlantlabError(Exception):
    """A failure that the user can act on. Its message is shown as it is, without a traceback."""
