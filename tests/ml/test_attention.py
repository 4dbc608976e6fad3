"""The attention networks, against the paper's formulas written out one edge at a time."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.bias.attention import RelationAttention, SentenceAttention
from slantlab_ml.relations import FAMILIES, TYPES
from slantlab_ml.training.head import pool

EVENTS, WIDTH = 5, 4
event = st.integers(0, EVENTS - 1)


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return module


def heard_in_channel(layer, events, receiver, senders, channel):
    def apply(linear, vector):
        return vector @ linear.weight[channel] + linear.bias[channel, 0]

    messages = [apply(layer.receiver, events[receiver]) + apply(layer.sender, events[j]) for j in senders]
    scores = torch.stack([apply(layer.query, events[receiver]) @ apply(layer.key, m) for m in messages])
    return sum(weight * apply(layer.value, m) for weight, m in zip(scores.softmax(0), messages, strict=True))


@given(st.lists(st.tuples(event, event, st.integers(0, len(TYPES) - 1)), unique=True, max_size=25))
def test_relation_attention(links):
    layer, events = randomised(RelationAttention(WIDTH)), torch.randn(EVENTS, WIDTH)
    table = torch.tensor(links, dtype=torch.long).reshape(-1, 3)
    for receiver, row in enumerate(layer(events, table[:, :2], table[:, 2])):
        families = []
        for kinds in FAMILIES.values():
            channels = [
                heard_in_channel(layer, events, receiver, senders, channel)
                for channel in map(TYPES.index, kinds)
                if (senders := [j for i, j, c in links if (i, c) == (receiver, channel)])
            ]
            families += [sum(channels) / len(channels)] if channels else []
        expected = sum(families) / len(families) if families else torch.zeros(WIDTH)
        torch.testing.assert_close(row, expected, atol=1e-4, rtol=1e-4)


@given(st.lists(st.integers(0, 3), max_size=8))
def test_sentence_attention(owners):
    layer = randomised(SentenceAttention(WIDTH))
    sentences, events = torch.randn(4, WIDTH), torch.randn(len(owners), WIDTH)
    for k, row in enumerate(layer(sentences, events, torch.tensor(owners, dtype=torch.long))):
        own = [layer.shared(events[j]) for j, owner in enumerate(owners) if owner == k]
        scores = [torch.nn.functional.leaky_relu(layer.score(torch.cat([layer.shared(sentences[k]), e]))) for e in own]
        expected = torch.cat(scores).softmax(0) @ torch.stack(own) if own else torch.zeros(WIDTH)
        torch.testing.assert_close(row, expected, atol=1e-5, rtol=1e-4)


@given(st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=2, unique=True).map(sorted), min_size=1))
def test_pooling(ranges):
    rows = torch.arange(27.0).sin().reshape(9, 3)
    expected = torch.stack([rows[start:end].mean(0) for start, end in ranges])
    torch.testing.assert_close(pool(rows, torch.tensor(ranges)), expected)
