"""The extractor that reads an article's events together, beside slow and plain versions of its parts."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.extractors import new_extractor
from slantlab_ml.events.predict import soft_graph
from slantlab_ml.events.prepared import Prepared
from slantlab_ml.events.settings import MAIN, ON_TIMELINE
from slantlab_ml.events.story.pairs import _LINKS, _link_matrices, _paths
from slantlab_ml.events.story.sections import LEAD, LONGEST, OVERLAP, all_pairs, read_sections, sections_of
from slantlab_ml.events.syntax import _REACH, Parser, _bucket
from slantlab_ml.events.train import label_loss, train_extractor
from slantlab_ml.presets import QUICK
from slantlab_ml.relations import CLASSES, COLUMNS, FAMILY_OF, NONE, inverse
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule
from tests.samples import document


@given(st.integers(0, 1500))
def test_near_events_and_the_lead_share_a_section_and_the_work_is_linear(events):
    together, sections = np.eye(events, dtype=np.bool_), sections_of(events)
    for section in sections:
        assert section.tolist() == sorted(set(section.tolist()))
        together[np.ix_(section, section)] = True
    first, second = np.indices((events, events))
    assert together[(abs(first - second) <= OVERLAP) | (first < LEAD)].all()
    assert max(map(len, sections), default=0) <= LONGEST
    assert len(sections) <= 1 + events / 128


def test_paths_between_events_against_loops():
    torch.manual_seed(0)
    events, pairs = 5, torch.from_numpy(all_pairs(5))[[0, 2, 3, 5, 6, 9]]
    logits = torch.randn(len(pairs), len(CLASSES))
    link = dict.fromkeys(product(_LINKS, range(events), range(events)), 0.0)
    for (row, (a, b)), kind in product(enumerate(pairs.tolist()), _LINKS):
        columns = COLUMNS[FAMILY_OF[kind]]
        own = logits[row, columns].softmax(0)[CLASSES.index((FAMILY_OF[kind], kind)) - columns.start]
        link[kind, a, b] = link[inverse(kind), b, a] = own.item()

    found = _paths(_link_matrices(logits, pairs, events), pairs)
    for features, (a, b), everyone in zip(found, pairs.tolist(), [range(events)] * len(pairs), strict=True):
        ways = [link[kind, a, b] for kind in _LINKS]
        ways += [sum(link[p, a, c] * link[q, c, b] for c in everyone) for p, q in product(_LINKS, _LINKS)]
        for kind in _LINKS:
            others = product(everyone, everyone)
            ways.append(
                sum(link["coreference", a, x] * link[kind, x, y] * link["coreference", y, b] for x, y in others)
            )
        shares = [link[kind, a, b] / (0.05 + max(link[kind, a, c] for c in everyone)) for kind in _LINKS]
        shares += [link[kind, a, b] / (0.05 + max(link[kind, c, b] for c in everyone)) for kind in _LINKS]
        expected = [*2 * np.log1p(2 * np.array(ways)), *np.log1p(30 * np.array(ways)), *2 * np.array(shares)]
        assert features.tolist() == pytest.approx(expected, abs=1e-5)


def test_rare_words_that_two_sentences_share_are_counted(starter):
    article = document("The harbour ferry sank. The mayor resigned. Divers raised the harbour ferry.")
    events = [word for word in words(article, article.sentences) if article.quote(word).endswith(("sank", "ed"))]
    passage = starter.encoder.read(article)
    [section] = read_sections(passage, Mentions.of(passage, events))
    sank_resigned, sank_raised, resigned_raised = section.pair_features
    assert (sank_raised > 1).all()
    assert (np.maximum(sank_resigned, resigned_raised) < 0.1).all()


@pytest.mark.parametrize("events", [0, 1, 2, 40, 600])
def test_a_pairs_probabilities_do_not_depend_on_which_others_are_asked_for(tiny_encoder, demo, events):
    article = document("\n\n".join(d.text for d in demo * 2))
    passage = tiny_encoder.read(article)
    extractor = new_head(lambda: new_extractor(tiny_encoder, QUICK.extractor), [passage], 0).eval()
    mentions = Mentions.of(passage, words(article, article.sentences)[:events])
    pairs = extractor.candidate_pairs(mentions)
    some = np.random.default_rng(0).permutation(len(pairs))[:50]
    with torch.no_grad():
        every, few = (
            soft_graph(extractor, extractor.read([passage]), passage, mentions, p) for p in (pairs, pairs[some])
        )
    assert every.roles.shape == (events, 2)
    assert np.isfinite(every.relations).all()
    np.testing.assert_allclose(few.relations, every.relations[some], atol=1e-6)
    if events > LONGEST:
        with torch.no_grad():
            far = soft_graph(extractor, extractor.read([passage]), passage, mentions, np.array([[LEAD, events - 1]]))
        assert far.relations[0] == pytest.approx([float(kind == NONE) for _, kind in CLASSES], abs=1e-3)


def made_up_story(number):
    """Whatever stands around them, the flood causes the closure, is named again as the deluge, and matters most."""
    sentences = ["A flood came.", "The closure followed.", "People recalled the deluge.", "A concert began."]
    article = document(" ".join(np.random.default_rng(number).permutation(sentences)))
    span = {article.quote(word): word for word in words(article, article.sentences)}
    flood, closure, deluge, concert = (span[word] for word in ("flood", "closure", "deluge", "concert"))
    example = EventExample(article, "made up", {flood, closure, deluge, concert}, closed=("coreference", "causal"))
    example.label(flood, closure, "causal", "causes")
    example.label(flood, deluge, "coreference", "coreference")
    example.roles = {MAIN: {flood, deluge}, ON_TIMELINE: {flood, closure}}
    return example


def test_it_learns_links_and_roles(tiny_encoder):
    examples = [Prepared.of(tiny_encoder, made_up_story(number)) for number in range(41)]
    extractor, _ = train_extractor(QUICK.extractor, examples[1:], [], Schedule(epochs=6, batch=2), Run())
    new = examples[0]
    with torch.no_grad():
        soft = soft_graph(extractor, extractor.read([new.passage]), new.passage, new.mentions, new.pairs)
    for family in ("coreference", "causal"):
        assert (
            soft.relations[:, COLUMNS[family]].argmax(1).tolist() == new.allowed[:, COLUMNS[family]].argmax(1).tolist()
        )
    assert ((soft.roles > 0.5) == new.roles).all()


def test_it_trains_in_half_precision_as_on_a_gpu(tiny_encoder):
    example = Prepared.of(tiny_encoder, made_up_story(0))
    extractor = new_head(lambda: new_extractor(tiny_encoder, QUICK.extractor), [example.passage], 0).eval()
    states = extractor.read([example.passage])
    extractor.read = lambda _: states  # a CPU's autocast, unlike a GPU's, refuses the cache's half precision
    exact = label_loss(extractor, example, np.random.default_rng(0))
    with torch.autocast(extractor.device.type, torch.bfloat16):
        halved = label_loss(extractor, example, np.random.default_rng(0))
    halved.backward()
    assert halved.item() == pytest.approx(exact.item(), rel=0.05)
    assert all(weight.grad.isfinite().all() for weight in extractor.messages.parameters())


def test_the_parser_picks_the_same_heads_in_pieces_as_all_at_once():
    torch.manual_seed(0)
    parser, states = Parser(16).eval(), torch.randn(700, 16)
    sentence, place = torch.arange(700) // 150, torch.arange(700)
    with torch.no_grad():
        encoded, distance = parser.word(states), place[None] - place[:, None]
        dependents, heads = parser.arc_ends(encoded).chunk(2, dim=1)
        arcs = dependents @ heads.T / 4 + parser.arc_distance(encoded).gather(1, _bucket(distance))
        arcs[(distance.abs() > _REACH) | (sentence[None] != sentence[:, None])] = -torch.inf
        assert parser.parse(states, sentence)[0].tolist() == arcs.argmax(1).tolist()
