"""Runs in the user's Python, from 3.9 on, where it needs only NumPy.

It calls what it is told to. Data passes by value, in a form that does not depend on the versions of
NumPy and pandas. Any other object stays here, and the other side gets a number for it.
"""

from __future__ import annotations

import datetime
import decimal
import faulthandler
import importlib
import io
import itertools
import os
import pickle
import signal
import struct
import sys
import sysconfig
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import IO, Any

import numpy as np

HEADER = struct.Struct("<QQ")
ABILITIES = ("__call__", "__len__", "__getitem__", "__iter__", "__next__")
_CELLS = {type(None), bool, int, float, str, bytes, decimal.Decimal, datetime.date}
_PLAIN = {*_CELLS, list, tuple, dict, set, bytearray, slice, range}
_READINGS = ("open", "sqlite3.connect", "glob.glob", "os.listdir", "os.scandir")


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def parts_of(thing: Any, depth: int = 8) -> Iterator[Any]:
    """The thing and all estimators and selectors within it, fitted or not."""
    inner = thing if isinstance(thing, (list, tuple)) else []
    is_estimator = hasattr(thing, "get_params") and not isinstance(thing, type)
    if is_estimator or library_of(thing) == "sklearn":
        yield thing
        inner = list(getattr(thing, "__dict__", {}).values())
    for part in inner if depth else []:
        yield from parts_of(part, depth - 1)


def all_parts_of(thing: Any) -> list[Any]:
    return list(parts_of(thing))


def send(pipe: IO[bytes], number: int, content: bytes) -> None:
    pipe.write(HEADER.pack(number, len(content)))
    pipe.write(content)
    pipe.flush()


def messages(pipe: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while len(header := pipe.read(HEADER.size)) == HEADER.size:
        number, size = HEADER.unpack(header)
        if len(content := pipe.read(size)) == size:
            yield number, content


def encode(value: Any, refer: Callable[[Any], Any]) -> bytes:
    """`refer` tells what stands for an object that is not data."""
    file = io.BytesIO()
    _Encoder(file, refer).dump(value)
    return file.getvalue()


def decode(content: bytes, find: Callable[..., Any]) -> Any:
    return _Decoder(io.BytesIO(content), find).load()


class _Encoder(pickle.Pickler):
    def __init__(self, file: IO[bytes], refer: Callable[[Any], Any]) -> None:
        super().__init__(file, 4)
        self.refer = refer

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) in _PLAIN or (type(thing) is type and thing in _PLAIN):
            return None
        return _taken_apart(thing) or self.refer(thing)


class _Decoder(pickle.Unpickler):
    def __init__(self, file: IO[bytes], find: Callable[..., Any]) -> None:
        super().__init__(file)
        self.find = find

    def persistent_load(self, parts: Any) -> Any:
        return self.find(*parts[1:]) if parts[0] == "object" else _put_together(*parts)


def _taken_apart(thing: Any) -> tuple[Any, ...] | None:
    kind, library = type(thing).__name__, library_of(thing)
    if issubclass(type(thing), (np.ndarray, np.generic)):
        if thing.dtype != object:
            described = np.lib.format.dtype_to_descr(thing.dtype)
            return "array", thing.tobytes(), described, thing.shape, isinstance(thing, np.generic)
        cells = thing.ravel().tolist()
        # Plain cells need not be looked at one by one.
        plain = set(map(type, cells)) <= _CELLS
        return "objects", pickle.dumps(cells, 4) if plain else cells, thing.shape
    if library == "scipy" and hasattr(thing, "tocsr"):
        table = thing.tocsr()
        return "sparse", (table.data, table.indices, table.indptr), table.shape
    if library != "pandas":
        return None
    if kind == "DataFrame":
        columns = [_column(column) for _, column in thing.items()]
        return kind, columns, thing.columns.tolist(), np.asarray(thing.index)
    if kind == "Series":
        return kind, _column(thing), np.asarray(thing.index)
    if kind == "NAType":
        return (kind,)
    return _taken_apart(np.asarray(thing)) if hasattr(thing, "to_numpy") else None


def _column(column: Any) -> tuple[Any, ...]:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return "plain", column.to_numpy()
    if dtype.name == "category":
        levels = _column(dtype.categories.to_series())
        return "category", column.cat.codes.to_numpy(), levels, dtype.ordered
    if getattr(dtype, "tz", None):
        return "zoned", column.dt.tz_convert(None).to_numpy(), str(dtype.tz)
    codes, distinct = column.factorize()
    return dtype.name, codes, np.asarray(distinct, dtype=object)


def _put_together(kind: str, *parts: Any) -> Any:
    if kind == "array":
        array = np.frombuffer(parts[0], np.lib.format.descr_to_dtype(parts[1])).reshape(parts[2])
        return array[()] if parts[3] else array.copy()
    if kind == "objects":
        cells = pickle.loads(parts[0]) if isinstance(parts[0], bytes) else parts[0]
        return np.frompyfunc(cells.__getitem__, 1, 1)(np.arange(len(cells))).reshape(parts[1])
    if kind == "sparse":
        return importlib.import_module("scipy.sparse").csr_matrix(parts[0], shape=parts[1])
    import pandas as pd

    if kind == "NAType":
        return pd.NA
    if kind == "Series":
        found: Any = pd.Series(_series(*parts[0]))
    else:
        found = pd.DataFrame({number: _series(*one) for number, one in enumerate(parts[0])})
        found.columns = parts[1]
    found.index = parts[-1]
    return found


def _series(kind: Any, values: Any, *more: Any) -> Any:
    import pandas as pd

    if kind == "plain":
        return pd.Series(values, dtype=object) if values.dtype == object else values
    if kind == "category":
        return pd.Series(pd.Categorical.from_codes(values, _series(*more[0]), more[1]))
    if kind == "zoned":
        return pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(more[0])
    if kind == "str":
        # Each version of pandas holds text in its own usual way.
        return pd.Series(np.append(more[0], np.nan)[values])
    return pd.Series(
        pd.Series(more[0], dtype=object).astype(kind).array.take(values, allow_fill=True)
    )


def pickled(thing: Any) -> bytes:
    """With its lambdas and its own classes, if cloudpickle is here. Older joblibs hold a copy."""
    for name in ("cloudpickle", "joblib.externals.cloudpickle"):
        try:
            return importlib.import_module(name).dumps(thing)
        except ImportError:
            continue
    return pickle.dumps(thing)


class _Server:
    def __init__(self, answers: IO[bytes]) -> None:
        self.answers, self.sending = answers, Lock()
        self.objects: dict[int, Any] = {0: importlib.import_module, 1: getattr}
        self.numbers = itertools.count(len(self.objects))
        self.kinds: dict[type, tuple[Any, ...]] = {}
        self.read: list[tuple[Any, ...]] = []
        self.modules: set[str] = set()
        self.own = (__file__, *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib")))

    def answer(self, number: int, request: bytes) -> None:
        try:
            function, arguments, options, dropped = decode(request, self.objects.__getitem__)
            for key in dropped:
                del self.objects[key]
            content = encode((function(*arguments, **options), None, self.news()), self.refer)
        except BaseException as error:
            fault = [kind.__name__ for kind in type(error).__mro__], str(error)
            content = encode((None, fault, self.news()), self.refer)
        with self.sending:
            send(self.answers, number, content)

    def refer(self, thing: Any) -> tuple[Any, ...]:
        number = next(self.numbers)
        self.objects[number] = thing
        if (kind := type(thing)) not in self.kinds:
            lineage = tuple((base.__module__, base.__name__) for base in kind.__mro__)
            able = tuple(n for n in ABILITIES if any(n in vars(base) for base in kind.__mro__))
            self.kinds[kind] = lineage, able
        return "object", number, *self.kinds[kind]

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READINGS and isinstance(arguments[0], (str, os.PathLike)):
            name = os.fsdecode(arguments[0])
            if not name.startswith(self.own) and name not in sys.path:
                self.read.append((event, name, *arguments[1:3]))

    def news(self) -> list[tuple[Any, ...]]:
        """The files that were read since the last answer, which decide about reruns."""
        with self.sending:
            for name in (
                set(sys.modules) - self.modules if len(sys.modules) != len(self.modules) else ()
            ):
                self.modules.add(name)
                file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
                self.hear("open", (file, "r", os.O_RDONLY))
            return [self.read.pop() for _ in range(len(self.read))]


def _serve() -> None:
    # The model's own modules must not be mistaken for those beside this file.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]  # noqa: PTH120
    # Nor may what it prints or reads get into the pipes.
    requests, server = os.fdopen(os.dup(0), "rb"), _Server(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    sys.addaudithook(server.hear)
    with ThreadPoolExecutor(64) as threads:
        for number, request in messages(requests):
            if number % 2:
                threads.submit(server.answer, number, request)
            else:
                server.answer(number, request)


if __name__ == "__main__":
    _serve()
