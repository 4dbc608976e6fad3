import pytest
import torch
import transformers

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.encoder.spec import PINNED, ROBERTA
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.hugging_face import HuggingFaceSuggester
from slantlab_ml.suggesters.options import HuggingFaceOptions
from tests.codebooks import FRAME, TOPICS, codebook_of
from tests.samples import TEXT, document

ARTICLE = document(TEXT)
SENTENCES = list(map(ARTICLE.quote, ARTICLE.sentences))


def tiny_model(folder, *labels, kind=transformers.RobertaForSequenceClassification):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.RobertaConfig(
        **sizes,
        initializer_range=0.7,
        id2label=dict(enumerate(labels)),
        label2id={label: n for n, label in enumerate(labels)},
    )
    kind(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(ROBERTA, revision=PINNED[ROBERTA]).save_pretrained(folder)
    return str(folder)


def test_a_classifier_gives_what_the_librarys_pipeline_does(tmp_path):
    folder = tiny_model(tmp_path, "LABEL_0", "LABEL_1")
    with pytest.raises(SlantlabError, match="LABEL_0, LABEL_1"):
        HuggingFaceSuggester(HuggingFaceOptions(model=folder)).suggest(ARTICLE, Codebook())
    made = HuggingFaceSuggester(HuggingFaceOptions(model=folder, labels={"LABEL_1": "biased"})).suggest(
        ARTICLE, Codebook()
    )
    reference = transformers.pipeline("text-classification", folder, top_k=None)(SENTENCES)
    assert made.bias == pytest.approx(
        [o["score"] for own in reference for o in own if o["label"] == "LABEL_1"], abs=1e-3
    )
    assert (made.leaning, len(set(made.bias))) == (None, 4)


def test_a_classifier_finds_its_variable_by_its_labels(tmp_path):
    suggester = HuggingFaceSuggester(HuggingFaceOptions(model=tiny_model(tmp_path, "RIGHT", "LEFT", "CENTER")))
    made = suggester.suggest(ARTICLE, Codebook())
    [reference] = transformers.pipeline("text-classification", str(tmp_path), top_k=None)([TEXT])
    assert (made.bias, made.leaning) == (
        [],
        pytest.approx({o["label"].lower(): o["score"] for o in reference}, abs=1e-3),
    )


def test_a_zero_shot_model_gives_what_the_librarys_pipeline_does(tmp_path):
    folder, codebook = tiny_model(tmp_path, "contradiction", "neutral", "entailment"), codebook_of(FRAME, TOPICS)
    suggester = HuggingFaceSuggester(HuggingFaceOptions(model=folder))
    made, pipeline = suggester.suggest(ARTICLE, codebook), transformers.pipeline("zero-shot-classification", folder)
    for name, several in (("frame", False), ("topics", True)):
        template = f"The {name} of this text is {{}}."
        found = pipeline(TEXT, codebook[name].rules.options, hypothesis_template=template, multi_label=several)
        assert made.answers[name] == pytest.approx(dict(zip(found["labels"], found["scores"], strict=True)), abs=1e-3)
    found = pipeline(SENTENCES, ["biased"], hypothesis_template="This sentence is {}.")
    assert made.bias == pytest.approx([own["scores"][0] for own in found], abs=1e-3)
    assert "The frame of this text is money." in suggester.describe(codebook).prompt


def test_a_model_without_a_trained_classifier_is_refused(tmp_path):
    with pytest.raises(SlantlabError, match="not a trained classifier"):
        HuggingFaceSuggester(HuggingFaceOptions(model=tiny_model(tmp_path, "a", "b", kind=transformers.RobertaModel)))
