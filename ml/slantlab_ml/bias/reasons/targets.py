"""Which of an article's names a biased sentence is aimed at. Half of such sentences do not hold that name."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.reasons.names import Names, key_of
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.training.head import Projection, pool

_WIDTH = 48
_DROPOUT = 0.4
_FEATURES = 7
_REACH = 40  # sentences between a sentence and a mention of its target
_DISTANCES = 4  # further ones count alike


@dataclass(frozen=True)
class Candidates:
    names: Names
    tokens: Integers  # [mentions, 2]
    sentence: Integers  # [mentions]
    features: Floats  # [mentions, features]

    @classmethod
    def of(cls, passage: Passage) -> "Candidates":
        names = Names.of(passage.document)
        tokens = passage.token_ranges(names.mentions)
        sentence = passage.tokens.sentence[tokens[:, 0]]
        counts = np.bincount(names.name_of)
        _, first_mention = np.unique(names.name_of, return_index=True)
        title = {
            key_of(word.strip(",:;.?!'\"‘’“”").removesuffix("’s").removesuffix("'s"))
            for word in passage.document.title.split()
        }
        of_name = [
            np.log(counts),
            2 * counts / counts.max(initial=1),
            2 * np.array([key in title for key in names.keys]),
            np.log1p(sentence[first_mention]),
            sentence[first_mention] == 0,
            np.bincount(names.name_of, passage.quoted[tokens[:, 0]]) > 0,
        ]
        columns = [*(column[names.name_of] for column in of_name), passage.quoted[tokens[:, 0]]]
        return cls(names, tokens, sentence, np.stack(columns, axis=1).astype(np.float32))

    def near(self, sentence: int) -> slice:
        return slice(*np.searchsorted(self.sentence, [sentence - _REACH, sentence + _REACH + 1]).tolist())


class TargetFinder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mention = Projection(width, _WIDTH, _DROPOUT)
        self.sentence = Projection(width, _WIDTH, _DROPOUT)
        self.features = nn.Linear(_FEATURES, _WIDTH)
        self.distance = nn.Embedding(2 * _DISTANCES + 1, _WIDTH)
        self.score = nn.Sequential(nn.GELU(), nn.Linear(_WIDTH, 1))
        self.likeness = nn.Parameter(torch.zeros(()))

    def forward(self, states: Tensor, passage: Passage, candidates: Candidates, sentences: list[int]) -> list[Tensor]:
        """For each of these sentences, each name's probability. All are zero where no name is near."""

        def tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(states.device)

        mention_states = pool(states, tensor(candidates.tokens))
        sentence_states = pool(states, tensor(passage.sentence_ranges[sentences]))
        mentions = self.mention(mention_states) / 2 + self.features(tensor(candidates.features))
        directions = nn.functional.normalize(mention_states)
        chances = []
        for sentence, own_states, vector in zip(
            sentences, sentence_states, self.sentence(sentence_states), strict=True
        ):
            near = candidates.near(sentence)
            distance = tensor(candidates.sentence[near] - sentence).clamp(-_DISTANCES, _DISTANCES) + _DISTANCES
            scores = self.score(mentions[near] + vector / 2 + self.distance(distance))[:, 0]
            scores = scores + 30 * self.likeness * (directions[near] @ nn.functional.normalize(own_states, dim=0))
            by_name = states.new_zeros(len(candidates.names.keys))
            chances.append(by_name.index_add(0, tensor(candidates.names.name_of[near]), scores.float().softmax(0)))
        return chances
