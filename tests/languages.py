"""Small fictional texts in other languages, written for these tests."""

import random

GERMAN = (
    "Am 3. Oktober kam Dr. Müller nach Bonn. Die Gespräche über die neuen Häuser am Hafen sind gescheitert. "
    "Er sagte: „Das ist eine Schande. Wir bleiben.“ Danach fuhren keine Busse mehr."
)
ARABIC = "BBC: قال الوزير إن المحادثات فشلت. هل تتوقف الحافلات غدا؟ وصف السائقون الاتفاق بأنه فضيحة كبيرة."

_WHO = ("Der Stadtrat", "Die Ministerin", "Der Senat", "Die Behörde", "Der Bürgermeister", "Die Gewerkschaft")
_DID = ("beschloss", "prüfte", "veröffentlichte", "erläuterte", "änderte")
_WHAT = {"Geld": ("den Haushalt", "die Steuer", "den Kredit"), "Verkehr": ("den Fahrplan", "die Buslinie", "die Fähre")}
_LOADED = ("auf schamlose Weise", "völlig verantwortungslos", "in einem skandalösen Alleingang")
_WHEN = ("am Montag", "am Dienstag", "im Mai", "nach der Sitzung", "am Abend")


def german_article(number):
    """Its text, which of its sentences are loaded, and its topic."""
    chance, topic = random.Random(number), ("Geld", "Verkehr")[number % 2]
    loaded = [chance.random() < 0.25 for _ in range(6)]
    sentences = [
        f"{chance.choice(_WHO)} {chance.choice(_DID)} {chance.choice(_LOADED if is_loaded else _WHEN)} "
        f"{chance.choice(_WHAT[topic])} für Bezirk B{number}x{place}."
        for place, is_loaded in enumerate(loaded)
    ]
    return " ".join(sentences), loaded, topic
