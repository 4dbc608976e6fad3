"""A Hugging Face model as a suggester: a classifier by its own labels, or an entailment model by hypotheses."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax

from slantlab_ml.codebook.fields import Probabilities, put_probabilities
from slantlab_ml.codebook.variables import BIAS, BIASED, LEANING, Codebook, Variable, listed
from slantlab_ml.document import Document, Suggested
from slantlab_ml.encoder.module import best_device, pretrained
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters import Description
from slantlab_ml.suggesters.answers import offered
from slantlab_ml.suggesters.options import HuggingFaceOptions
from slantlab_ml.suggesters.stretches import for_the_article, length_of, stretches_of

_STRETCH = 1200  # characters, which fit 512 tokens beside a hypothesis in most languages
_AT_ONCE = 16
_ALSO = {"bias": BIASED, "non-biased": "not biased", "unbiased": "not biased", "neutral": "not biased"}


class HuggingFaceSuggester:
    """It marks no words. An article is read in stretches, whose probabilities are put together."""

    def __init__(self, options: HuggingFaceOptions) -> None:
        self.options = options
        self._tokenizer, self._model = _loaded(options.model)
        self._labels: list[str] = [label for _, label in sorted(self._model.config.id2label.items())]
        self._entailment = self._place_of("entail")

    def describe(self, codebook: Codebook) -> Description:
        revision = getattr(self._model.config, "_commit_hash", None)
        model = self.options.model + (f" at {revision[:10]}" if revision else "")
        variables = self._variables(codebook)
        if self._entailment is None:
            lines = [
                f"{self._labels[place]} means {variable.name}: {option}"
                for variable in variables
                for place, option in self._meanings(variable, codebook).items()
            ]
            return Description(model=model, method="as a classifier", prompt="\n".join(lines))
        hypotheses = [text for variable in variables for text in _hypotheses(variable).values()]
        return Description(model=model, method="zero-shot, by textual entailment", prompt="\n".join(hypotheses))

    def suggest(self, document: Document, codebook: Codebook) -> Suggested:
        made, content = Suggested(), document.content_sentences
        for variable in self._variables(codebook):
            whole = stretches_of(document, _STRETCH, len(content))
            stretches = [[index] for index in content] if variable.by_sentence else whole
            texts = [" ".join(document.quote(document.sentences[index]) for index in own) for own in stretches]
            found = (
                self._classified(texts, variable, codebook)
                if self._entailment is None
                else self._entailed(texts, variable)
            )
            rows: Probabilities
            if variable.by_sentence:
                rows = dict(zip(content, found, strict=True))
            else:
                lengths = [length_of(document, stretch) for stretch in stretches]
                rows = {None: for_the_article(variable, list(zip(lengths, found, strict=True)))}
            put_probabilities(variable, made, rows, len(document.sentences))
        return made

    def _variables(self, codebook: Codebook) -> list[Variable]:
        variables = [variable for variable in self.options.variables_in(codebook) if variable.unit != "span"]
        if self._entailment is None:
            if unknown := set(self.options.labels) - set(self._labels):
                raise SlantlabError(f"The model has no label {min(unknown)!r}, only {listed(self._labels)}.")
            variables = [variable for variable in variables if self._can_answer(variable, codebook)]
        if not variables:
            raise SlantlabError(
                f"The model's labels ({listed(self._labels)}) answer none of these questions. "
                "Say which VARIABLE:OPTION each one means."
            )
        return variables

    def _can_answer(self, variable: Variable, codebook: Codebook) -> bool:
        """Unless someone said what they mean, all of its labels must be options: one alike may be chance."""
        meanings = self._meanings(variable, codebook)
        is_mapped = any(self._labels[place] in self.options.labels for place in meanings)
        return is_mapped or len(meanings) == len(self._labels)

    def _meanings(self, variable: Variable, codebook: Codebook) -> dict[int, str]:
        """The option for each of the classifier's outputs that has one."""
        meanings = {}
        for place, label in enumerate(self._labels):
            if meaning := self.options.labels.get(label):
                named = codebook.option_named(meaning if ":" in meaning else f"{BIAS}:{meaning}")
                if not named:
                    raise SlantlabError(f"{label!r} cannot mean {meaning!r}. Use VARIABLE:OPTION.")
                option = named[1] if named[0] is variable else None
            else:
                option = variable.option_called(label) or variable.option_called(_ALSO.get(label.lower(), ""))
            if option:
                meanings[place] = option
        return meanings

    def _classified(self, texts: list[str], variable: Variable, codebook: Codebook) -> list[dict[str, float]]:
        logits, options = self._logits(texts), offered(variable)
        is_multi_label = self._model.config.problem_type == "multi_label_classification" or len(self._labels) == 1
        chances = expit(logits) if is_multi_label else softmax(logits, axis=1)
        meanings = self._meanings(variable, codebook)
        meant = np.array([[meanings.get(place) == option for option in options] for place in range(len(self._labels))])
        table = (chances @ meant).clip(max=1)
        if variable.rules.is_exclusive:
            unnamed = ~meant.any(axis=0)  # these share what is left
            table[:, unnamed] = (1 - table.sum(axis=1, keepdims=True)).clip(0) / max(unnamed.sum(), 1)
            table /= table.sum(axis=1, keepdims=True).clip(1e-12)
        return _rows(options, table)

    def _entailed(self, texts: list[str], variable: Variable) -> list[dict[str, float]]:
        """Options that exclude each other compete by entailment. Any other stands against its contradiction."""
        hypotheses = _hypotheses(variable)
        logits = np.stack([self._logits(texts, hypothesis) for hypothesis in hypotheses.values()], axis=1)
        entailment = logits[:, :, self._entailment]
        if variable.rules.is_exclusive and len(hypotheses) > 1:
            return _rows(list(hypotheses), softmax(entailment, axis=1))
        contradiction = self._place_of("contradict")
        if contradiction is None:
            contradiction = -1 if self._entailment == 0 else 0
        return _rows(list(hypotheses), expit(entailment - logits[:, :, contradiction]))

    def _place_of(self, prefix: str) -> int | None:
        return next((place for place, label in enumerate(self._labels) if label.lower().startswith(prefix)), None)

    @torch.no_grad()
    def _logits(self, texts: list[str], hypothesis: str | None = None) -> np.ndarray:
        """Texts of like length go together, so that little is padding."""
        order = np.argsort([len(text) for text in texts], kind="stable")
        logits = np.zeros((len(texts), len(self._labels)))
        for start in range(0, len(texts), _AT_ONCE):
            batch = order[start : start + _AT_ONCE]
            inputs = self._tokenizer(
                [texts[index] for index in batch],
                [hypothesis] * len(batch) if hypothesis else None,
                truncation=True,
                max_length=min(self._tokenizer.model_max_length, 512),
                padding=True,
                split_special_tokens=True,  # "</s>" in an article is text
                return_tensors="pt",
            )
            logits[batch] = self._model(**inputs.to(self._model.device)).logits.float().cpu().numpy()
        return logits


def _hypotheses(variable: Variable) -> dict[str, str]:
    if variable.name == BIAS:
        return {BIASED: "This sentence is biased."}
    if variable.name == LEANING:
        return {option: f"The politics of this text are {option}." for option in offered(variable)}
    return {
        option.name: f"The {variable.name} of this text is {option.name}. {option.definition}".strip()
        for option in variable.options
        if not option.retired
    }


def _rows(options: Sequence[str], table: np.ndarray) -> list[dict[str, float]]:
    return [dict(zip(options, row, strict=True)) for row in table.round(4).tolist()]


@lru_cache(maxsize=1)
def _loaded(name: str) -> tuple[Any, Any]:
    """Only safetensors weights are read, and no code that comes with a model is run."""
    import transformers  # takes seconds

    with pretrained(name) as source:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            source, use_safetensors=True, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    if loading["missing_keys"]:
        raise SlantlabError(f"The model {name} is not a trained classifier, so its answers would be random.")
    return tokenizer, model.to(best_device()).eval()
