"""Political news, labelled by a language model. The labels are here; their texts are in other corpora."""
