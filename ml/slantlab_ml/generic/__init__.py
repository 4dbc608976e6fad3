"""The one kind of head that learns any of a project's own variables."""
