"""The columns of our own CSV exports, before those of a codebook's variables."""

SHARED_COLUMNS = ("title", "source", "url", "date", "story", "part")
_OF_A_SENTENCE = (
    "number start end sentence is_content quoted biased origin votes_for votes_against annotators leaning model_score"
)
_OF_AN_ARTICLE = (
    "sentence_count labelled biased leaning model_flags model_leaning inclusion_probability metadata text_sha256 text "
    "model_leaning_note"
)
SENTENCE_COLUMNS = ("article_id", *SHARED_COLUMNS, *_OF_A_SENTENCE.split())
ARTICLE_COLUMNS = ("id", *SHARED_COLUMNS, *_OF_AN_ARTICLE.split())
