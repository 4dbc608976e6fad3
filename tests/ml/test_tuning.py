"""Adapters on the shared encoder."""

import copy
import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from slantlab_ml.bias.train import BiasExample
from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Labels
from slantlab_ml.encoder import prepare
from slantlab_ml.encoder.adapters import Adapters, attach, merged_encoder
from slantlab_ml.encoder.module import TokenEncoder
from slantlab_ml.encoder.shared import shared_encoder
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.folds import CrossValidation
from slantlab_ml.events.predict import extract
from slantlab_ml.manifest import ADAPTERS, STARTER
from slantlab_ml.presets import FULL, QUICK
from slantlab_ml.progress import silent
from slantlab_ml.retrain.measures import measure
from slantlab_ml.study.gate import objections
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule
from slantlab_ml.tuning import loop, objectives
from slantlab_ml.tuning.loop import EncoderInTraining, Lesson, tune_encoder
from tests.samples import document


def random_adapters(spec, seed=0):
    generator = torch.Generator().manual_seed(seed)
    shapes = Adapters.of(attach(TokenEncoder(spec), None)).weights
    return Adapters({name: torch.randn(w.shape, generator=generator).half() / 10 for name, w in shapes.items()})


def test_merging_adds_twice_the_product_to_the_upper_layers_alone(tiny_encoder):
    adapters = random_adapters(tiny_encoder.spec)
    before = TokenEncoder(tiny_encoder.spec).transformer.state_dict()
    merged = merged_encoder(tiny_encoder.spec, adapters).transformer.state_dict()
    assert merged.keys() == before.keys()
    changed = [name for name in before if "pooler" not in name and not torch.equal(before[name], merged[name])]
    assert len(changed) == 6
    for name in changed:
        assert name.startswith("encoder.layer.1.")
        down, up = (adapters.weights[f"base_model.model.{name[:-7]}.lora_{x}.weight"].float() for x in "AB")
        torch.testing.assert_close(merged[name], before[name] + 2 * up @ down)


def test_training_reads_the_states_that_the_merged_encoder_serves(tiny_encoder, demo):
    encoder = shared_encoder(tiny_encoder.spec, adapters=random_adapters(tiny_encoder.spec))
    passage = encoder.read(demo[0])
    served, plain = passage.states().float(), tiny_encoder.read(demo[0]).states().float()
    trained = EncoderInTraining(encoder, 0).read(passage).states().cpu()
    assert (trained - served).abs().mean() < 0.1 * (plain - served).abs().mean()


def test_computing_later_windows_twice_gives_the_same_gradients(tiny_encoder, demo, monkeypatch):
    encoder = shared_encoder(tiny_encoder.spec, adapters=random_adapters(tiny_encoder.spec))
    passage, in_training = encoder.read(demo[0]), EncoderInTraining(encoder, 0)
    assert len(passage.tokens.windows) > 1

    def gradients(kept):
        monkeypatch.setattr(loop, "_WINDOWS_KEPT", kept)
        return torch.autograd.grad(in_training.read(passage).states()[:, 0].sum(), in_training.parameters())

    torch.testing.assert_close(gradients(1), gradients(100))


def test_the_adapters_learn_one_head_while_another_is_held(starter):
    """Both heads stay as they are, so whatever changes comes from the adapters."""
    article = document(
        "The ferry left the dock at noon, because it was late. Its crooked, shameless owners cheated us."
    )
    passage, bias, segmenter = starter.encoder.read(article), copy.deepcopy(starter.bias), starter.segmenter
    example = BiasExample.of(passage, Labels(bias=[True, False]), extract(starter.extractor, passage), bias.settings)
    lesson = Lesson(passage, [objectives.learn_bias(bias, example), objectives.hold_units(segmenter, passage)])
    adapters, _ = loop._train(starter.encoder, [], [lesson], Schedule(epochs=12, adapter_rate=5e-4), Run())

    with torch.no_grad():
        tuned = replace(passage, known=merged_encoder(starter.encoder.spec, adapters).encode(passage.tokens.windows))
    before, after = (bias.logits([example.on(states).input]) for states in (passage, tuned))
    assert before[0] < before[1]
    assert after[0] > after[1]
    assert segmenter.segment(tuned) == segmenter.segment(passage)


def test_a_resumed_tuning_equals_an_unbroken_one(tiny_encoder, demo, tmp_path):
    lessons = [Lesson(tiny_encoder.read(demo[0]), [lambda passage, _: passage.states()[:, 0].mean()])]

    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    def tuned(run):
        return tune_encoder(tiny_encoder, [], lessons, Schedule(epochs=4, adapter_rate=0.01), run)[0].fingerprint

    with pytest.raises(KeyboardInterrupt):
        tuned(Run(interrupt, tmp_path))
    assert tuned(Run(silent, tmp_path)) == tuned(Run()) != tiny_encoder.fingerprint


def test_the_gate_notices_a_change_in_the_adapters_alone(starter, demo, monkeypatch):
    assert objections(measure(starter, starter, demo, [], Codebook(), silent)) == [
        "It is the same as the serving version."
    ]
    monkeypatch.setattr("slantlab_ml.encoder.shared.uses_onnx", lambda spec: False)  # saves an export
    spoilt = starter.on_encoder(shared_encoder(starter.encoder.spec, adapters=random_adapters(starter.encoder.spec)))
    assert "Key edges as before: under 85%." in objections(measure(spoilt, starter, demo, [], Codebook(), silent))


@pytest.mark.parametrize("fault", ["missing", "cut off", "changed"])
def test_a_version_does_not_load_without_its_own_adapters(starter, tmp_path, fault):
    starter.save(tmp_path / "model")
    file = tmp_path / "model" / ADAPTERS
    if fault == "missing":
        file.unlink()
    elif fault == "cut off":
        file.write_bytes(file.read_bytes()[:1000])
    else:
        save_file({name: 2 * value for name, value in load_file(STARTER / ADAPTERS).items()}, file)
    with pytest.raises(SlantlabError, match="adapters"):
        Bundle.load(tmp_path / "model")


def test_an_encoder_that_no_version_uses_leaves_memory_and_then_the_disk(tiny_encoder, tmp_path, monkeypatch):
    spec = tiny_encoder.spec
    encoder = weakref.ref(shared_encoder(spec, adapters=random_adapters(spec, 9)))
    gc.collect()
    assert encoder() is None

    monkeypatch.setattr(prepare, "EXPORTS_KEPT", 2)
    monkeypatch.setattr(prepare, "_export_int8", lambda module, window, target: target.touch())
    files = [prepare.exported(tmp_path, spec, random_adapters(spec, seed), silent) for seed in (0, 1, 0, 2)]
    assert set(tmp_path.glob("*.onnx")) == {files[0], files[3]}


def test_the_full_preset_is_cross_validated_on_its_own_adapters(tiny_encoder, starter, demo):
    for article in demo:
        article.labels = Labels(bias=[number % 3 == 0 for number in range(len(article.sentences))])
    corpus = CrossValidation.of(demo, starter, tiny_encoder.spec, silent)
    quick, full = (
        np.concatenate([made.bias for made in corpus.predictions(preset, 0, [0, 1, 2] * 2, "")])
        for preset in (QUICK, FULL)
    )
    assert quick.shape == full.shape
    assert not np.allclose(quick, full)
