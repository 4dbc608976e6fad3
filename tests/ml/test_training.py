"""The training loop and every preset, on tiny encoders with random weights."""

import copy
from functools import partial

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bias.train import BiasExample, calibrate, new_bias_model, train_bias
from slantlab_ml.bundle import Bundle
from slantlab_ml.discourse.segmenter import Segmenter
from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.document import Labels
from slantlab_ml.encoder.module import TokenEncoder
from slantlab_ml.encoder.shared import shared_encoder
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.bias import ablations
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.predict import extract
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.train import label_loss, train_extractor
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.manifest import Component, Manifest
from slantlab_ml.presets import PAPER, QUICK
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Schedule
from tests.samples import document


@pytest.fixture
def bias_examples(starter, demo):
    """The starter's own flags and graphs stand in for labels."""

    def examples(encoder, settings):
        made = []
        for article in [*demo, document("The blue sky.")]:
            prediction = starter.analyze(article)
            labels = Labels(bias=[score > prediction.threshold for score in prediction.bias])
            extraction = extract(starter.extractor, starter.encoder.read(article))
            made.append(BiasExample.of(encoder.read(article), labels, extraction, settings))
        return made

    return examples


@pytest.fixture
def event_examples(starter, demo):
    def examples(encoder):
        graphs = ((article, starter.analyze(article)) for article in demo)
        labelled = [(article, Labels(events=made.events, relations=made.relations)) for article, made in graphs]
        return [Prepared.of(encoder, EventExample.from_labels(*pair)) for pair in labelled]

    return examples


def trained(examples, settings, schedule, run=None):
    model = new_bias_model(settings, examples, schedule)
    return model, train_bias(model, examples, examples[:2], schedule, run or Run())


def test_a_resumed_run_equals_an_unbroken_one(tiny_encoder, bias_examples, tmp_path):
    examples, schedule = bias_examples(tiny_encoder, QUICK.bias), replace(QUICK.bias_schedule, epochs=4, patience=9)
    steps = []

    def interrupt(stage, done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(examples, QUICK.bias, schedule, Run(interrupt, tmp_path))
    resumed, history = trained(examples, QUICK.bias, schedule, Run(lambda _, done, __: steps.append(done), tmp_path))
    unbroken, expected = trained(examples, QUICK.bias, schedule)
    assert steps[0] == 4
    assert history == expected
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


def test_training_stops_early(tiny_encoder, bias_examples):
    examples = bias_examples(tiny_encoder, QUICK.bias)
    _, history = trained(examples, QUICK.bias, replace(QUICK.bias_schedule, epochs=60, patience=2))
    scores = [epoch.validation for epoch in history]
    assert len(scores) == scores.index(max(scores)) + 3 < 60


@pytest.mark.parametrize("name", ablations(QUICK.bias))
def test_each_ablation_learns_and_only_graph_models_heed_edges(tiny_encoder, bias_examples, name):
    settings = ablations(QUICK.bias)[name]
    examples = bias_examples(tiny_encoder, settings)
    model, history = trained(examples, settings, replace(QUICK.bias_schedule, epochs=3, patience=9))
    assert history[-1].loss < history[0].loss
    given = examples[1].input
    bare = type(given)(**vars(given) | {"links": given.links[:0], "channels": given.channels[:0]})
    assert np.array_equal(model.logits([given]), model.logits([bare])) != settings.graph


def test_the_paper_preset_fine_tunes_saves_and_keeps_a_whole_encoder_for_each_head(
    tiny_model, bias_examples, event_examples, demo, tmp_path
):
    preset, name = PAPER, tiny_model("longformer", attention_window=16, max_position_embeddings=4098)
    spec = replace(preset.encoder, name=name, int8=False)
    encoder, pretrained = shared_encoder(spec), TokenEncoder(spec).state_dict()
    frozen = encoder.read(demo[0]).states().clone()
    schedules = [replace(schedule, epochs=1) for schedule in (preset.extractor_schedule, preset.bias_schedule)]
    extractor, _ = train_extractor(preset.extractor, event_examples(encoder), [], schedules[0], Run())
    bias, _ = trained(bias_examples(encoder, preset.bias), preset.bias, schedules[1])

    for head in (extractor, bias):
        tuned = head.private_encoder.state_dict()
        first_layer = [key for key in tuned if key.endswith("layer.0.intermediate.dense.weight")]
        assert not torch.equal(tuned[first_layer[0]].cpu(), pretrained[first_layer[0]])
    encoder.cache = None
    encoder.read(demo[1]).states()
    assert torch.equal(encoder.read(demo[0]).states(), frozen)

    card = partial(Component, encoder=spec, encoder_fingerprint=encoder.fingerprint, data="")
    manifest = Manifest(
        name="tiny",
        extractor=card(settings=preset.extractor, schedule=schedules[0]),
        bias=card(settings=preset.bias, schedule=schedules[1]),
        segmenter=card(settings=SegmenterSettings(), schedule=QUICK.bias_schedule),
        leaning=card(settings=QUICK.leaning, schedule=QUICK.leaning_schedule),
    )
    others = (
        Segmenter(encoder, SegmenterSettings()).to(bias.device),
        LeaningModel(encoder, QUICK.leaning).to(bias.device),
    )
    bundle = Bundle(manifest, encoder, extractor, bias, *others)
    bundle.save(tmp_path / "model")
    loaded = Bundle.load(tmp_path / "model")
    torch.testing.assert_close(loaded.bias.private_encoder.state_dict(), bias.private_encoder.state_dict())
    assert loaded.analyze(demo[0]).bias == pytest.approx(bundle.analyze(demo[0]).bias, abs=0.01)


def test_unlabelled_pairs_add_no_loss(starter, demo):
    example = EventExample(demo[0], "some corpus", set(starter.analyze(demo[0]).events))
    first, second, *_ = sorted(example.events)

    def loss():
        return label_loss(starter.extractor, Prepared.of(starter.encoder, example), np.random.default_rng(0)).item()

    example.label(first, second, "causal", "none", "causes", "caused_by")
    assert loss() == pytest.approx(0, abs=1e-6)
    example.label(first, second, "causal", "causes", "caused_by")
    assert loss() > 1e-3


def test_calibration_recovers_true_probabilities(tiny_encoder, bias_examples):
    model = new_bias_model(QUICK.bias, bias_examples(tiny_encoder, QUICK.bias), QUICK.bias_schedule)
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, 20_000).astype(np.float32)
    truth = 1 / (1 + np.exp(-(0.5 * logits - 1.5)))
    gold = random.random(len(truth)) < truth
    calibrate(model, logits, gold)
    assert model.calibration.tolist() == pytest.approx([0.5, -1.5], abs=0.05)
    f1 = [2 * (truth * (truth > t)).sum() / ((truth > t).sum() + truth.sum()) for t in np.arange(0, 1, 0.01)]
    assert float(model.threshold) == pytest.approx(np.argmax(f1) / 100, abs=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(starter, demo):
    on_cpu = copy.deepcopy(starter.bias).cpu()
    passage = starter.encoder.read(demo[1])
    given = BiasInput.of(passage, extract(starter.extractor, passage), on_cpu.settings)
    np.testing.assert_allclose(starter.bias.probabilities([given]), on_cpu.probabilities([given]), atol=5e-3)


def test_a_batch_that_does_not_fit_the_gpu_is_cut_without_changing_the_result(tiny_encoder):
    def trained(fitting):
        head = new_head(lambda: Segmenter(tiny_encoder, SegmenterSettings()), [], 0)

        def loss(batch, random):
            if len(batch) > fitting:
                raise torch.OutOfMemoryError
            return (head.neighbours.bias[0] - torch.tensor(batch, device=head.device)).square().mean()

        fit(head, [float(n) for n in range(14)], loss, None, Schedule(epochs=3, batch=7), Run(), "head")
        return head.neighbours.bias[0].item()

    assert trained(2) == pytest.approx(trained(7), abs=1e-6)
    with pytest.raises(SlantlabError, match="too little memory"):
        trained(0)
