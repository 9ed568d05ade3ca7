"""A study of a classifier of texts that come in parts."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from xai_audit.common.stages import Need, Outline
from xai_audit.readers.header import Dialect, read_header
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
    Repository,
    Source,
    check_readable,
    folder_of,
    path_of,
)
from xai_audit.settings.study import ExplainedStudy, one_shard_each
from xai_audit.support.environments import TORCH
from xai_audit.support.errors import InputError
from xai_audit.table.folded import fold_names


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


class TextStudy(ExplainedStudy):
    """A transformer that classifies texts in parts. Each corpus is one data set, and a single
    corpus is cut into folds."""

    default_methods = ("shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff", "random")

    retrains_by_default = False
    extras = (TORCH,)
    prepared_by = (
        *("data", "target", "ignore", "encoding", "keep_leaks", "juliet_cwes", "rare_share"),
        *("model", "fine_tune", "classes", "folds", "halved", "score"),
    )
    trained_by = ("model", "training", "max_tokens", "score")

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
    toward: Toward = None
    """The class that is explained: `predicted` (the default), `label`, or a class's name."""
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
    def model_folder(self) -> Path:
        return folder_of(self.model)

    @property
    def model_files(self) -> list[Path]:
        return [self.model_folder]

    @property
    def fold_count(self) -> int:
        return self.folds or (5 if len(self.data) == 1 else 1)

    @property
    def sources(self) -> list[Source]:
        return list(self.data.values())

    @property
    def best_case(self) -> Outline:
        splits = fold_names(self.fold_count) if self.fold_count > 1 else list(self.data)
        return Outline(one_shard_each(splits), (Need.LABELS, Need.RETRAINING), fits=True)

    def check_files(self, memory_mb: float | None = None) -> None:
        for source in self.sources:
            if isinstance(source, Repository) or (path := path_of(source)).is_dir():
                continue
            if isinstance(source, str):
                check_readable(path)
            if self.target is None:
                raise InputError(f"`target` must name the column of labels in {source}.")
            if path.exists():
                read_header(path, Dialect(self.encoding), [self.target], self.ignore)

    @model_validator(mode="after")
    def _folds_need_one_corpus(self) -> Self:
        if len(self.data) > 1 and self.fold_count > 1:
            raise ValueError("`folds` is for a single corpus. Of several, each is one data set.")
        return self
