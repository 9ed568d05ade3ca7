"""A study of a classifier of texts, by their words or by their parts."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.common.stages import Need, Outline
from xai_audit.readers.header import Dialect, only_column, read_header, text_columns
from xai_audit.settings.base import (
    Name,
    OneOrMore,
    ScoreName,
    Settings,
    Text,
    Toward,
    Whole,
    checked,
)
from xai_audit.settings.sources import (
    Encoding,
    Example,
    Function,
    Live,
    Repository,
    Source,
    check_readable,
    folder_of,
    function_in,
    path_of,
)
from xai_audit.settings.study import GRADIENT_METHODS, ExplainedStudy, one_shard_each
from xai_audit.support.environments import TORCH, Extra
from xai_audit.support.errors import InputError
from xai_audit.table.folded import fold_names
from xai_audit.table.recipe import TableRecipe

PICKLES = (".pkl", ".pickle", ".joblib", ".sav")


class Training(Settings):
    """How the workflow fine-tunes a transformer, with AdamW and a rate that rises and falls."""

    epochs: Annotated[Whole, Field(ge=1)] | None = None
    """Default: enough for 300 steps, but from 3 to 30."""
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    """Default: 0.025 over the network's width, so about 3e-5 for BERT-base."""
    batch_size: Whole = Field(16, ge=1)
    """Texts per step."""
    threads: Whole = Field(1, ge=1)
    """Cores for one fine-tuning on a CPU. More are quicker, but round otherwise."""
    checkpoint_seconds: float = Field(60, ge=0)
    """How often the state is saved, for a killed job to go on from."""


@lru_cache(maxsize=64)
def _count_columns(
    path: Path, _changed: int, target: str | None, ignore: tuple[str, ...], encoding: str | None
) -> int:
    return len(text_columns(path, [target], list(ignore), encoding))


def _corpus(given: Any) -> Source:
    if isinstance(given, dict) and "git" in given:
        return Repository.model_validate(given)
    if isinstance(source := checked(Source, given), Example):
        raise ValueError("no example holds texts.")
    return source


def _name_of(source: Source) -> str:
    return PurePosixPath(str(source)).name.partition(".")[0] or "corpus"


def _corpora(given: Any) -> dict[str, Source]:
    corpus = Annotated[Any, PlainValidator(_corpus)]
    if isinstance(given, dict) and given and not {"url", "sha256", "git", "example"} & set(given):
        return checked(dict[Name, corpus], given)
    listed = checked(Annotated[OneOrMore[corpus], Field(min_length=1)], given)
    named = {_name_of(source): source for source in listed}
    if len(named) < len(listed):
        raise ValueError("two corpora have the same name. Write lines of `name: path` instead.")
    return named


def _model(given: Any) -> str | Function | Live:
    if isinstance(given, Live):
        return given
    if not isinstance(given, str) or not given.strip() or given.endswith(".py"):
        raise ValueError(
            f'expected a name on the hub, a folder or "file.py:predict", but found {given!r}.'
        )
    return function_in(given) or given


class TextStudy(ExplainedStudy):
    """A classifier of texts. One column of text is explained by word, and each text is then a data
    set. Several are its parts, and each corpus is then a data set, or a single one has folds."""

    default_methods = ("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "random")

    retrains_by_default = False
    prepared_by = (
        *("data", "target", "ignore", "encoding", "keep_leaks", "juliet_cwes", "rare_share"),
        *("model", "fine_tune", "classes", "folds", "halved", "score"),
        *("by", "text", "rationales", "output", "max_tokens"),
    )
    tuned_by: ClassVar = ("model", "training", "max_tokens")
    trained_by = (*tuned_by, "score", "explain_rows", "judge_rows", "budget")

    kind: Literal["text"]
    data: Annotated[dict[str, Source], PlainValidator(_corpora)]
    """A corpus, a list of them, or a mapping of name to corpus. One is a table of texts, or a
    folder of Java sources; by path, `{url, sha256}` or `{git, commit}`."""
    model: Annotated[str | Function, PlainValidator(_model)]
    """A name on the Hugging Face hub, or a folder written by `save_pretrained`. By word, also
    `"file.py:predict"`, a function of a list of strings, or a pickled pipeline."""
    by: Literal["words", "parts"] | None = None
    """Default: `words` for one column of text, and `parts` for several or for Java."""
    target: Text | None = None
    """The column of labels. By word it is optional, unless the model is fine-tuned."""
    text: Text | None = None
    """The one column that is explained by word, if the table has others."""
    rationales: Text | None = None
    """A column of the words that people have marked: a 0 or 1 for each word, or phrases."""
    ignore: OneOrMore[Text] = []
    """Columns that are not text."""
    encoding: Encoding | None = None
    """The files' encoding, if it is not UTF-8."""
    output: Literal["probability", "margin"] | None = None
    """What a function returns. Default: probabilities, if its answers look like them."""
    fine_tune: bool | None = None
    """Default: only if the model is not a sequence classifier already."""
    toward: Toward = None
    """The class that is explained: `predicted` (the default), `label`, or a class's name."""
    classes: OneOrMore[Text] = []
    """The labels of a given classifier's outputs, in order. Default: the names in its config."""
    training: Training = Field(default_factory=Training)
    """The settings of fine-tuning."""
    max_tokens: Annotated[Whole, Field(ge=2)] | None = None
    """The longest input, which the parts share. Default: 512, or less if the model takes less. For
    a function it counts words, and the default is 4,096."""
    folds: Annotated[Whole, Field(ge=1, le=100)] | None = None
    """For a single corpus; default 5, or by word 1. 1 is one 80/20 split, or all rows for a given
    classifier."""
    score: ScoreName | None = None
    """For retraining: `log_loss` (the default), `accuracy`, `balanced_accuracy` or `roc_auc`."""
    keep_leaks: bool = False
    """In Java, keep what gives the label away. Only Juliet's descriptions go then, as in Huang."""
    juliet_cwes: OneOrMore[Whole] = []
    """Take only these CWEs from the Juliet suite. Default: all."""
    rare_share: float = Field(0.1, ge=0, le=1)
    """CWEs with less than this share of the vulnerable files are merged into `other`."""

    @property
    def hub_model(self) -> str | None:
        model = self.model
        return model if isinstance(model, str) and not model.endswith(PICKLES) else None

    @property
    def extras(self) -> tuple[Extra, ...]:
        return (TORCH,) if self.hub_model else ()

    @property
    def heavy_imports(self) -> tuple[str, ...]:
        return ("transformers.modeling_utils",) if self.hub_model else ()

    @property
    def model_folder(self) -> Path:
        return folder_of(str(self.model))

    @property
    def model_files(self) -> list[Path]:
        if self.hub_model or isinstance(model := self.model, Live):
            return [self.model_folder] if self.hub_model else []
        return [path_of(model.file if isinstance(model, Function) else model)]

    @property
    def fold_count(self) -> int:
        return self.folds or (5 if len(self.data) == 1 and self.forms != ("words",) else 1)

    @property
    def sources(self) -> list[Source]:
        return list(self.data.values())

    @property
    def forms(self) -> tuple[str, ...]:
        """`text` stands for parts. It is both while the first corpus cannot be looked at."""
        if self.by or self.text or self.rationales or not self.hub_model:
            return ("text",) if self.by == "parts" else ("words",)
        if isinstance(first := self.sources[0], Repository) or (path := path_of(first)).is_dir():
            return ("text",)
        with suppress(InputError, OSError):
            stamp = path.resolve(), path.stat().st_mtime_ns
            columns = _count_columns(*stamp, self.target, tuple(self.ignore), self.encoding)
            return ("words",) if columns == 1 else ("text",)
        return ("text", "words")

    @property
    def best_case(self) -> Outline:
        forms, allows = self.forms, [Need.LABELS, Need.RETRAINING] * ("text" in self.forms)
        allows += [Need.GRADIENTS, Need.ATTENTION] * ("words" in forms)
        allows += [Need.MARKS] * bool(self.rationales)
        splits = fold_names(self.fold_count) if self.fold_count > 1 else list(self.data)
        return Outline(one_shard_each(splits), tuple(allows), fits=True, forms=forms)

    def usual_methods(self, outline: Outline) -> Sequence[str]:
        if not outline.has_one_row:
            return self.default_methods
        is_a_network = bool(
            {Need.GRADIENTS, Need.ATTENTION} & {*outline.allows} or outline.failures
        )
        inner = (*GRADIENT_METHODS, "attention", "attention_rollout") * is_a_network
        return ("occlusion", "shapley", "kernel_shap", "lime", *inner, "random")

    def recipe(self, classes: list[str]) -> TableRecipe:
        """For splitting. A model that is given has its `classes`."""
        how = self.target, self.seed, self.fold_count
        return TableRecipe(*how, score=self.score, halved=self.halved, classes=classes)

    def check_files(self, memory_mb: float | None = None) -> None:
        for path in [] if self.hub_model else self.model_files:
            check_readable(path)
        for source in self.sources:
            if isinstance(source, Repository | Live) or (path := path_of(source)).is_dir():
                continue
            if isinstance(source, str):
                check_readable(path)
            if self.target is None and self.forms == ("text",):
                raise InputError(
                    f"`target` must name the column of labels in {source}, or `text` its one text."
                )
            if path.exists() and (self.target or not only_column(path, self.encoding)):
                named = list(filter(None, [self.target, self.text, self.rationales]))
                read_header(path, Dialect(self.encoding), named, self.ignore)

    @model_validator(mode="after")
    def _parts_take_a_transformer(self) -> Self:
        if self.by == "parts" and (self.text or self.rationales or not self.hub_model):
            raise ValueError("`text`, `rationales` and a function as `model` are for `by: words`.")
        return self

    @model_validator(mode="after")
    def _folds_need_one_corpus(self) -> Self:
        if len(self.data) > 1 and (self.folds or 1) > 1:
            raise ValueError("`folds` is for a single corpus. Of several, each is one data set.")
        return self
