"""Why a model says what it says: LIME for an article's leaning, and leaving one part out for a sentence's bias."""
