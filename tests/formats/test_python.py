"""`import slantlab`, without a server."""

import io
import subprocess
import sys

import networkx
import pytest
from msgspec.structs import replace

import slantlab
from slantlab_annotations.formats.writers.graphml import write_graphml
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.document import Labels, Prediction, Relation, Span, Suggested
from tests.samples import TEXT, document

EVENTS = [Span(6, 12), Span(22, 31), Span(43, 51)]
PREDICTED = Prediction(
    bias=[0.1, 0.7, 0.2, 0.0],
    events=EVENTS,
    relations=[Relation(1, 0, "causal", "caused_by", 0.8), Relation(1, 2, "temporal", "before", 0.6)],
    leaning={"left": 0.7, "right": 0.3},
    answers={"voice": [{"official": 0.5}, {"official": 0.25}, None, None]},
)
CORRECTED = Labels(
    bias=[False, True, None, None],
    events=EVENTS[1:],
    relations=[Relation(0, 1, "temporal", "none"), Relation(0, 1, "causal", "causes")],
    answers={"frame": "money", "source": "wire", "voice": ["official", None, None, "citizen"]},
)
ARTICLE = document(TEXT, id="a<1>", source="Lan\x0btern & Co", prediction=PREDICTED, labels=CORRECTED, not_content=[3])


def test_the_import_loads_nothing_heavy():
    script = "import sys, slantlab; slantlab.read, slantlab.Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"torch", "django", "celery", "pandas", "networkx", "numpy", "openai"}


def test_reading_warns_of_what_it_leaves_out_and_names_a_wrong_path(write):
    with pytest.warns(UserWarning, match="the text is empty"):
        [read] = slantlab.read(
            str(write("a.csv", "Words,title\nIt rained.,Rain\n,Nothing\n")), columns={"text": "Words"}
        )
    assert (read.title, read.sentences) == ("Rain", [Span(0, 10)])
    with pytest.raises(slantlab.SlantlabError, match="no file or folder"):
        slantlab.read("missing.csv")


def test_analysis_takes_documents_or_texts_and_changes_neither(starter, demo):
    [analysed], [of_the_text] = slantlab.analyze(demo[:1]), slantlab.analyze(TEXT)
    assert (analysed.prediction, demo[0].prediction) == (starter.analyze(demo[0]), None)
    assert len(of_the_text.prediction.bias) == 4
    assert slantlab.explain(demo[0], "sentences", samples=100).features[0].text == demo[0].quote(demo[0].sentences[0])
    assert slantlab.explain(TEXT, sentence=1).sentence == 1
    with pytest.raises(slantlab.SlantlabError, match="not 'nan'"):
        list(slantlab.analyze([float("nan")]))


def test_the_graph_reads_forward_has_peoples_corrections_and_survives_graphml():
    graph = slantlab.to_networkx(ARTICLE)
    assert [
        (graph.nodes[a]["text"], own["type"], graph.nodes[b]["text"], own["by_people"])
        for a, b, own in graph.edges(data=True)
    ] == [
        ("failed", "causes", "protested", False),
        ("protested", "causes", "resigned", True),
    ]
    assert (graph.nodes[1]["biased"], graph.nodes[1]["bias_score"], "biased" in graph.nodes[2]) == (True, 0.7, False)
    read = networkx.read_graphml(io.BytesIO(b"".join(write_graphml([ARTICLE, ARTICLE], Losses()))))
    assert (len(read), read.number_of_edges()) == (6, 4)
    assert read.nodes["a1e1"] == graph.nodes[1] | {"article": "a<1>", "outlet": "Lan\ufffdtern & Co"}
    assert read.edges["a0e0", "a0e1"] == graph.edges[0, 1, 0]


def test_data_frames_have_a_row_for_each_sentence_article_or_edge():
    article = replace(
        ARTICLE, suggestions={"gpt": Suggested(bias=[0.5, 0.9, None, None])}, meta={"desk": 3, "title": "x"}
    )
    sentences = slantlab.to_dataframe([article, document("It rained.")])
    assert sentences["model_flag"].tolist() == [False, True, False, None, None]
    assert sentences.loc[
        1, ["sentence", "biased", "frame", "answer_source", "gpt_score", "model_voice_official"]
    ].tolist() == [
        "Drivers protested.",
        True,
        "money",
        "wire",
        0.9,
        0.25,
    ]
    [row] = slantlab.to_dataframe(article, "article").to_dict("records")
    assert [row[name] for name in ("labelled", "biased", "model_leaning_left", "desk", "meta_title")] == [
        2,
        1,
        0.7,
        3,
        "x",
    ]
    assert slantlab.to_dataframe(article, "edge")["to_label"].tolist() == ["protested", "resigned"]
    assert slantlab.to_dataframe([]).empty
