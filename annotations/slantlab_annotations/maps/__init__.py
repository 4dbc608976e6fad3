"""An article's event graph, told as a story and drawn as a map."""
