"""A study of a classifier of texts that come in parts."""

from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.config.base import Name, OneOrMore, ScoreName, Settings, Text, Whole, checked
from xai_audit.config.sources import Encoding, Example, Repository, Source, local_path
from xai_audit.config.studies import ExplainedStudy
from xai_audit.data.folded import fold_names
from xai_audit.methods.base import Need
from xai_audit.metrics.base import Metric, Requires
from xai_audit.models.text.card import ModelCard, card_of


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


def _corpus(given: Any) -> Source:
    if isinstance(given, dict) and "git" in given:
        return Repository.model_validate(given)
    if isinstance(source := checked(Source, given), Example):
        raise ValueError("no example holds texts.")
    return source


def _name_of(source: Source) -> str:
    place = source.git if isinstance(source, Repository) else getattr(source, "url", str(source))
    return PurePosixPath(place).name.partition(".")[0] or "corpus"


def _corpora(given: Any) -> dict[str, Source]:
    corpus = Annotated[Any, PlainValidator(_corpus)]
    if isinstance(given, dict) and given and not {"url", "sha256", "git", "example"} & set(given):
        return checked(dict[Name, corpus], given)
    listed = checked(Annotated[OneOrMore[corpus], Field(min_length=1)], given)
    named = {_name_of(source): source for source in listed}
    if len(named) < len(listed):
        raise ValueError("two corpora have the same name. Write lines of `name: path` instead.")
    return named


class TextStudy(ExplainedStudy):
    """A transformer that classifies texts in parts. Each corpus is one data set, and a single
    corpus is cut into folds."""

    default_methods = ("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "random")

    kind: Literal["text"]
    data: Annotated[dict[str, Source], PlainValidator(_corpora)]
    """A corpus, a list of them, or a mapping of name to corpus. One is a CSV file whose columns are
    the parts, or a folder of Java sources; by path, `{url, sha256}` or `{git, commit}`."""
    model: Annotated[Text, Field(min_length=1)]
    """A name on the Hugging Face hub, or a folder written by `save_pretrained`."""
    target: Text | None = None
    """A CSV file's column of labels."""
    ignore: OneOrMore[Text] = []
    """A CSV file's columns that are not parts."""
    encoding: Encoding | None = None
    """The files' encoding, if it is not UTF-8."""
    fine_tune: bool | None = None
    """Default: only if the model is not a sequence classifier already."""
    classes: OneOrMore[Text] = []
    """The labels of a given classifier's outputs, in order. Default: the names in its config."""
    training: Training = Field(default_factory=Training)
    """The settings of fine-tuning."""
    max_tokens: Annotated[Whole, Field(ge=2)] | None = None
    """The longest input, which the parts share. Default: 512, or less if the model takes less."""
    folds: Annotated[Whole, Field(ge=1, le=100)] | None = None
    """For a single corpus; default 5. 1 is one 80/20 split, or all rows for a given classifier."""
    score: ScoreName | None = None
    """For retraining: `log_loss` (the default), `accuracy`, `balanced_accuracy` or `roc_auc`."""
    keep_leaks: bool = False
    """In Java, keep what gives the label away. Only Juliet's descriptions go then, as in Huang."""
    juliet_cwes: OneOrMore[Whole] = []
    """Take only these CWEs from the Juliet suite. Default: all."""
    rare_share: float = Field(0.1, ge=0, le=1)
    """CWEs with less than this share of the vulnerable files are merged into `other`."""

    @property
    def model_folder(self) -> str | None:
        return str(path) if (path := local_path(self.model)).is_dir() else None

    @cached_property
    def card(self) -> ModelCard:
        return card_of(self.model_folder or self.model)

    @property
    def fine_tunes(self) -> bool:
        return not self.card.classifies if self.fine_tune is None else self.fine_tune

    @property
    def fold_count(self) -> int:
        return self.folds or (5 if len(self.data) == 1 else 1)

    @property
    def sources(self) -> list[Source]:
        return list(self.data.values())

    @property
    def datasets(self) -> list[str]:
        return fold_names(self.fold_count) if self.fold_count > 1 else list(self.data)

    @property
    def allows(self) -> set[Need]:
        # Whether the model is fine-tuned here may take the hub to tell, so the plan checks that.
        return {Need.LABELS, Need.RETRAINING}

    @property
    def chosen_metrics(self) -> list[Metric]:
        """Each retraining is a whole fine-tuning, so those metrics come only on request."""
        costly = {Requires.REFERENCE, Requires.CURVES} if self.metrics is None else set()
        return [metric for metric in super().chosen_metrics if not metric.requires & costly]

    @model_validator(mode="after")
    def _folds_need_one_corpus(self) -> Self:
        if len(self.data) > 1 and self.fold_count > 1:
            raise ValueError("`folds` is for a single corpus. Of several, each is one data set.")
        return self
