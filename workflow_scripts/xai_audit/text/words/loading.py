"""From a study's `model` to a reader of words."""

import copy
from functools import partial
from pathlib import Path
from typing import Any

from xai_audit.common.stages import Probe
from xai_audit.networks.hub import from_pretrained
from xai_audit.settings.sources import Function, Live, path_of
from xai_audit.support.errors import InputError
from xai_audit.support.user_code import call_users, load_object
from xai_audit.table.given.loading import is_a_factory, load_predictor, predictor_of
from xai_audit.table.given.predictor import Predictor
from xai_audit.text.classes import classes_in, given_classes
from xai_audit.text.settings import TextStudy
from xai_audit.text.words.functions import MOST_WORDS, FunctionReader, answers_of
from xai_audit.text.words.sentence import Reader


def reader_for(study: TextStudy, texts: list[str], labels: list[str]) -> Reader:
    """A transformer that is yet to be fine-tuned has no classes."""
    if study.hub_model:
        return transformer_for(study, given_classes(study), None)
    if study.fine_tune:
        raise InputError("`fine_tune` takes a model by its name on the hub, or by its folder.")
    if pair := _pair_in(_given(study.model)):
        config = pair[0].config.to_dict() | {
            "architectures": [kind.__name__ for kind in type(pair[0]).__mro__]
        }
        return transformer_for(study, classes_in(config, study.classes, "The model"), None)
    reader = FunctionReader.tried(
        _predictor(study.model), texts, study.classes, labels, study.output
    )
    reader.limit = study.max_tokens or MOST_WORDS
    return reader


def transformer_for(study: TextStudy, classes: list[str], fitted: Path | None) -> Reader:
    from xai_audit.text.words.transformers import TransformerReader

    load = (
        partial(_saved, fitted or study.model_folder)
        if study.hub_model
        else partial(_own, study.model)
    )
    return TransformerReader(load, classes, study.max_tokens)


def probe_of(study: TextStudy, texts: list[str]) -> Probe | None:
    return None if study.hub_model else partial(_answers, study.model, texts[:8])


def held(model: Any) -> Live:
    """For `audit()`, which never changes the user's own."""
    pair = _pair_in(model)
    return Live(call_users("Copying the model", copy.deepcopy, pair) if pair else model)


def _given(model: str | Function | Live) -> Any:
    if not isinstance(model, Function):
        return model.value if isinstance(model, Live) else None
    thing = load_object(path_of(model.file), model.function)
    return call_users(str(model), thing) if is_a_factory(thing) else thing


def _pair_in(thing: Any) -> tuple[Any, Any] | None:
    """A transformer and its tokenizer, from a pipeline or a pair."""
    if type(thing).__module__.startswith("transformers.pipelines"):
        thing = thing.model, thing.tokenizer
    if isinstance(thing, tuple) and len(thing) == 2 and hasattr(thing[0], "config"):
        return thing
    if hasattr(thing, "get_input_embeddings"):
        raise InputError("A transformer needs its tokenizer: give the pair (model, tokenizer).")
    return None


def _predictor(model: str | Function | Live) -> Predictor:
    if isinstance(model, Live):
        found = predictor_of(model.value, "The model")
    elif isinstance(model, Function):
        found = load_predictor(str(path_of(model.file)), model.function)
    else:
        found = load_predictor(str(path_of(model)))
    if not found.card.fitted:
        raise InputError("The model is not fitted.")
    return found


def _saved(folder: Path) -> tuple[Any, Any]:
    from xai_audit.text.classifier import load_network
    from xai_audit.text.tokens import Frame

    tokenizer = from_pretrained("AutoTokenizer", folder)
    return load_network(folder, Frame.of(tokenizer)), tokenizer


def _own(model: str | Function | Live) -> tuple[Any, Any]:
    from xai_audit.text.classifier import ready
    from xai_audit.text.tokens import Frame

    pair = _pair_in(_given(model))
    assert pair is not None
    return ready(pair[0].float(), Frame.of(pair[1])), pair[1]


def _answers(model: str | Function | Live, texts: list[str]) -> Any:
    if not _pair_in(_given(model)):
        return answers_of(_predictor(model), texts)
    from xai_audit.text.classifier import score
    from xai_audit.text.tokens import Frame

    network, tokenizer = _own(model)
    lines = tokenizer(texts, add_special_tokens=False)["input_ids"]
    return score(network.eval(), Frame.of(tokenizer), [line[:32] for line in lines])
