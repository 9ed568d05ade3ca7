"""A transformer as a reader of words. A text is tokenised and cut once, before any removal."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from xai_audit.networks.attention import attention_of
from xai_audit.networks.devices import quick_kernels, speed_of, taking_turns
from xai_audit.networks.weights import shuffled
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.text.classifier import BATCH_TOKENS, logits_of, score
from xai_audit.text.tokens import Frame, limit_of
from xai_audit.text.words.sentence import Reader, Sentence

# Those of DistilBERT, without its embeddings.
USUAL_WEIGHTS = 43e6
_APART = ("multi_label_classification", "regression")
_LOADING = threading.Lock()


@dataclass
class TransformerReader(Reader):
    load: Callable[[], tuple[Any, Any]]
    """Gives the network and its tokenizer."""
    classes: list[str]
    max_tokens: int | None = None
    others: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        network, tokenizer = self._loaded
        if not tokenizer.is_fast:
            raise InputError("The model's tokenizer cannot tell where in the text its tokens are.")
        if self.classes and network.config.problem_type in _APART and network.config.num_labels > 1:
            raise InputError(
                "The model's outputs are not classes that compete. As `model`, give a function of "
                "strings that returns the one to explain."
            )
        self.frame = Frame.of(tokenizer)
        self.limit = limit_of(network.config, tokenizer, self.max_tokens) - self.frame.length
        if self.limit < 2:
            raise InputError("`max_tokens` leaves no room for two words.")
        self.masks = tokenizer.mask_token_id is not None
        self.others = [tokenizer.mask_token_id] * self.masks
        # An encoder pools its class token, and a model without one its last.
        self.pooled = 0 if tokenizer.cls_token_id in self.frame.before[0].tolist() else -1

    @property
    def network(self) -> Any:
        with _LOADING:
            return self._loaded[0]

    @property
    def speed(self) -> float:
        weights = self.network.num_parameters(exclude_embeddings=True)
        # Below some size, the time goes to Python and not to the weights.
        return speed_of(self.network.device) * min(25, USUAL_WEIGHTS / weights)

    def read(self, text: str, spans: Array) -> tuple[Array, list[Any], Array]:
        """Words that share a token count as one."""
        # A text that spells out a special token, such as [SEP], stays text.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        found = self._loaded[1](text, return_offsets_mapping=True, **options)
        if not (tokens := found["input_ids"][: self.limit]) or not len(spans):
            return spans[:0], [], np.empty(0, int)
        starts, ends = np.array(found["offset_mapping"][: self.limit]).T
        first = np.searchsorted(spans[:, 1], starts, "right").clip(max=len(spans) - 1)
        last = np.maximum.accumulate(np.maximum(first, np.searchsorted(spans[:, 0], ends) - 1))
        begins = np.append(True, first[1:] > last[:-1])
        seen = np.column_stack([spans[first[begins], 0], spans[last[np.roll(begins, -1)], 1]])
        return seen, tokens, np.cumsum(begins) - 1

    def logits(self, sentence: Sentence, x: Array) -> Array:
        states = x[:, sentence.owner]
        lines = np.tile(sentence.tokens, (len(x), 1))
        if (drawn := states < 0).any():
            lines[drawn] = np.array(self.others)[-1 - states[drawn].astype(int)]
        texts = [line[kept] for line, kept in zip(lines, ~np.isnan(states), strict=True)]
        logits = score(self.network, self.frame, texts)
        return logits if logits.shape[1] > 1 else np.hstack([0 * logits, logits])

    def surface(self, sentence: Sentence, explained: int) -> Any:
        """The baseline is the mask token, or else zeros. A drawn one may also be zeros."""
        from xai_audit.networks.gradients import Surface

        network, tokens = self.network, np.array(sentence.tokens)
        table, start = network.get_input_embeddings().weight, self.frame.before.shape[1]

        def outputs(embeddings: torch.Tensor) -> torch.Tensor:
            with quick_kernels(network.device), _Embedded(table, start, embeddings):
                return logits_of(network, self.frame.batch([tokens] * len(embeddings)))

        inputs = table.detach()[sentence.tokens][None]
        blank = table.detach()[self.others[0]].expand_as(inputs) if self.masks else 0 * inputs
        return Surface(
            outputs,
            inputs,
            np.array([explained]),
            blank,
            torch.cat([blank, 0 * inputs]),
            inputs.std(),
            lambda values: sentence.by_word(values[0].sum(axis=1))[None],
            max(1, BATCH_TOKENS[network.device.type] // 2 // (len(tokens) + self.frame.length)),
        )

    def attention(self, sentence: Sentence) -> tuple[Array, int, int]:
        network, batch = self.network, self.frame.batch([np.array(sentence.tokens)])
        with taking_turns(network.device):
            found = attention_of(lambda: logits_of(network, batch))
        readable = found is not None and found.shape[1] == batch["input_ids"].size
        if found is None or not readable or network.config.is_encoder_decoder:
            raise InputError("its attention is not that of one stack of layers over the text")
        return found, self.pooled, self.frame.before.shape[1]

    def shuffled(self, last_only: bool, mirrored: bool, seed: int) -> AbstractContextManager[None]:
        network, text = self.network, [np.array(self.others[:1], dtype=int)]
        return shuffled(
            network, lambda: score(network, self.frame, text), last_only, mirrored, seed
        )

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        network, tokenizer = self.load()
        return network.eval(), tokenizer


class _Embedded(TorchFunctionMode):
    """Puts these in the place of the text's own embeddings. Unlike `inputs_embeds`, that leaves the
    model its token ids, from which some find their positions and their last token."""

    def __init__(self, table: torch.Tensor, start: int, embeddings: torch.Tensor) -> None:
        self._table, self._start, self._embeddings = table, start, embeddings

    def __torch_function__(
        self, function: Any, types: Any, given: Any = (), options: Any = None
    ) -> Any:
        found = function(*given, **(options or {}))
        if function is not torch.nn.functional.embedding or given[1] is not self._table:
            return found
        # Only the first lookup is the text's. XLNet has the tokens before the batch, whose rows
        # are all alike.
        self._table, ids = found, given[0]
        axis = int(len(ids) == len(self._embeddings) and bool((ids == ids[0]).all()))
        own = self._embeddings.transpose(1, axis)
        return found.slice_scatter(own, axis, self._start, self._start + own.shape[axis])
