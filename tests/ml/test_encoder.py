import dataclasses
import os

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from slantlab_ml.document import Span
from slantlab_ml.encoder.cache import FeatureCache
from slantlab_ml.encoder.module import TokenEncoder
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.errors import SlantlabError
from tests.samples import document


@given(st.lists(st.text("ab. \n“😀é<s>", min_size=1, max_size=150).filter(str.strip), min_size=1, max_size=5))
def test_windows_hold_every_character_and_fit(tiny_encoder, lines):
    article = document("\n".join(lines), title="A long title " * 20)
    passage = tiny_encoder.read(article)
    covered = {place for start, end in passage.tokens.offsets for place in range(start, end)}
    assert covered >= {place for place, letter in enumerate(article.text) if not letter.isspace()}
    assert max(len(window.ids) for window in passage.tokens.windows) <= 64
    assert passage.states().shape == (len(passage), 32)


def test_windows_end_with_sentences(tiny_encoder, demo):
    passage = tiny_encoder.read(demo[0])
    ends = np.cumsum([window.body.stop - window.body.start for window in passage.tokens.windows])
    assert len(ends) > 1
    assert set(ends) <= set(passage.sentence_ranges[:, 1])


def test_a_span_finds_its_own_tokens(tiny_encoder):
    article = document("😀  They   unceremoniously left.")
    passage = tiny_encoder.read(article)
    [(first, last)] = passage.token_ranges([Span(10, 25)])
    assert article.text[passage.tokens.offsets[first, 0] : passage.tokens.offsets[last - 1, 1]] == "unceremoniously"


def test_typography_does_not_change_what_the_encoder_reads(tiny_encoder):
    plain, typeset = '"It\'s over," he said.\nThey left.', "“It’s  over,”\u00a0he said.\r\n\r\nThey left."
    assert tiny_encoder.read(document(plain)).key == tiny_encoder.read(document(typeset)).key


def test_int8_states_and_predictions_stay_close_to_torch(starter, demo):
    exact = SharedEncoder(replace(starter.encoder.spec, int8=False), adapters=starter.encoder.adapters)
    ours, theirs = (torch.cat([e.read(d).states() for d in demo]).float() for e in (starter.encoder, exact))
    assert torch.cosine_similarity(ours - ours.mean(0), theirs - theirs.mean(0)).mean() > 0.98
    on_torch = dataclasses.replace(starter, encoder=exact)
    scores = [np.concatenate([bundle.analyze(d).bias for d in demo]) for bundle in (starter, on_torch)]
    assert np.abs(scores[0] - scores[1]).mean() < 0.02


def test_the_cache_is_bounded_and_drops_what_was_not_used(tmp_path):
    cache = FeatureCache(tmp_path, limit_bytes=10_000)
    for number in range(30):
        cache.put(str(number), torch.full((250,), float(number)))
        os.utime(tmp_path / f"{number}.safetensors", (number, number))
        assert cache.get("0") is not None
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 10_200
    assert cache.get("1") is None
    assert cache.get("29")[0] == 29


def test_a_damaged_cache_entry_is_computed_again(tiny_encoder, demo):
    passage = tiny_encoder.read(demo[0])
    states = passage.states().clone()
    tiny_encoder.read(demo[1]).states()
    (tiny_encoder.cache.folder / f"{passage.key}.safetensors").write_bytes(b"damaged")
    assert torch.equal(passage.states(), states)


def test_a_missing_encoder_is_named(tmp_path):
    with pytest.raises(SlantlabError, match="is not on this machine and could not be downloaded"):
        SharedEncoder(EncoderSpec(str(tmp_path)))


def test_the_fingerprint_covers_every_layer_and_a_changed_folder_is_noticed(tiny_model):
    spec = EncoderSpec(folder := tiny_model("roberta"), averaged_layers=2, window=64, int8=False)
    before = SharedEncoder(spec).fingerprint
    model = transformers.AutoModel.from_pretrained(folder)
    with torch.no_grad():
        model.pooler.dense.bias.add_(1)
        model.save_pretrained(folder)
        assert SharedEncoder(spec).fingerprint == before
        model.encoder.layer[-1].output.dense.bias[0] += 0.001
        model.save_pretrained(folder)
    assert SharedEncoder(spec).fingerprint != before


def test_the_hub_is_asked_for_the_pinned_revision(starter, monkeypatch):
    asked, load = [], transformers.AutoModel.from_pretrained
    monkeypatch.setattr(
        transformers.AutoModel, "from_pretrained", lambda *a, **k: asked.append(k["revision"]) or load(*a, **k)
    )
    TokenEncoder(starter.manifest.bias.encoder)
    assert asked == ["e2da8e2f811d1448a5b465c236feacd80ffbac7b"]
