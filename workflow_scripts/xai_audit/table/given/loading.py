"""From a file that the config names to a predictor. Some formats run code as they load."""

import copy
import re
import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from xai_audit.support.environments import CATBOOST, LIGHTGBM, TORCH
from xai_audit.support.errors import InputError, listing, loading
from xai_audit.support.user_code import call_users, load_object
from xai_audit.table.cards import TableCard
from xai_audit.table.given import boosters, versions
from xai_audit.table.given.parts import BOOSTERS, library_of
from xai_audit.table.given.predictor import Predictor
from xai_audit.table.remote.interpreter import Python
from xai_audit.table.remote.proxies import Importer, Proxy, beside, importer, lineage_of


def load_predictor(file: str, name: str | None = None, python: Python | None = None) -> Predictor:
    path, modules = Path(file), importer(python)
    title = f"{file}:{name}" if name else file
    with loading(path):
        saved = {} if name else versions.versions_in(path)
    versions.check_not_newer(title, saved, modules)
    try:
        with versions.noting(saved):
            thing = load_object(path, name, modules) if name else _read(path, modules)
            if is_a_factory(thing):
                thing = call_users(title, thing)
        if saved.get("xgboost", boosters.KEEPS_LEVELS) < boosters.KEEPS_LEVELS:
            boosters.mark_as_old(thing)
        # What a Python file defines is shared with all else that loads it.
        found = _adapt(thing, title, shared=bool(name))
    except Exception as error:
        cause = error.__cause__
        absent = isinstance(cause, ModuleNotFoundError) and re.search("'(.*?)'", str(cause))
        lacking = absent[1] if absent else ""
        for extra in (CATBOOST, LIGHTGBM, TORCH):
            if lacking in extra.modules and not python:
                extra.check()
        # A missing module or class of the user's own is no matter of versions.
        own = "'__main__'" in str(cause) or (lacking and "." not in lacking and lacking[0] != "_")
        with versions.blaming("" if own else versions.differences(saved, modules)):
            raise
    card = replace(found.card, other_version=versions.differences(saved, modules))
    return _completed(replace(found, card=card), thing, partial(load_predictor, file, name, python))


def predictor_of(thing: Any, title: str) -> Predictor:
    """The user's object stays as it is: whatever must be set is set on a copy."""
    return _completed(_adapt(thing, title, shared=True), thing, partial(predictor_of, thing, title))


def _completed(found: Predictor, thing: Any, origin: Callable[[], Predictor]) -> Predictor:
    card = replace(found.card, versions=versions.versions_behind(thing))
    return replace(found, card=card, origin=origin)


def _adapt(thing: Any, title: str, shared: bool = False) -> Predictor:
    kind = type(thing).__name__
    if library_of(thing) in BOOSTERS and kind in ("Booster", "CatBoost"):
        return boosters.from_booster(thing)
    if isinstance(thing, Proxy) and any(m.startswith("torch.") for m, _ in lineage_of(thing)):
        return _from_their_torch(thing.module() if kind == "ExportedProgram" else thing.eval())
    torch = sys.modules.get("torch")
    if torch and shared and isinstance(thing, torch.export.ExportedProgram):
        # A copy of it can be invalid, and moving it would change the user's.
        return _from_torch(thing.module())
    if torch and isinstance(thing, torch.nn.Module | torch.export.ExportedProgram):
        return _from_torch(
            call_users(f"Copying {title}", copy.deepcopy, thing) if shared else thing
        )
    if hasattr(thing, "predict") or hasattr(thing, "predict_proba"):
        from xai_audit.table.given.estimators import from_estimator

        return from_estimator(thing, shared)
    if callable(thing):
        return Predictor(TableCard("a function"), thing, thread_safe=False)
    fault = f"{title} is a {kind}, which cannot predict."
    if isinstance(thing, dict):
        fault += ' If these are weights alone, build the model around them in "file.py:build".'
    raise InputError(fault)


def is_a_factory(thing: Any) -> bool:
    """A class, or a function that needs no argument."""
    inspect = beside(thing, "inspect")
    if not inspect.isfunction(thing):
        return inspect.isclass(thing)
    names, any_number, _, defaults, *_ = tuple(inspect.getfullargspec(inspect.unwrap(thing)))
    return not any_number and len(names) == len(defaults or ())


def _read(path: Path, modules: Importer) -> Any:
    readers = {
        (".json", ".ubj", ".xgb", ".bst"): _xgboost,
        (".txt", ".lgb"): _lightgbm,
        (".cbm",): _catboost,
        (".pkl", ".pickle", ".joblib", ".sav"): _pickled,
        (".pt", ".pth", ".pt2"): _torch,
    }
    for suffixes, reader in readers.items():
        if set(suffixes) & {suffix.lower() for suffix in path.suffixes[-2:]}:
            if reader in (_pickled, _torch):
                # A pickle names the modules of its classes, and the user's lie here or beside it.
                modules("sys").path = [
                    str(Path.cwd()),
                    str(path.resolve().parent),
                    *modules("sys").path,
                ]
            with loading(path):
                return reader(path, modules)
    known = listing((suffix for suffixes in readers for suffix in suffixes), most=25)
    raise InputError(f'The model {path} must end in one of {known}; or name a "file.py:function".')


def _xgboost(path: Path, modules: Importer) -> Any:
    return modules("xgboost").Booster(model_file=bytearray(path.read_bytes()))


def _lightgbm(path: Path, modules: Importer) -> Any:
    return modules("lightgbm").Booster(model_str=path.read_text(encoding="utf-8"))


def _catboost(path: Path, modules: Importer) -> Any:
    return modules("catboost").CatBoost().load_model(str(path))


def _pickled(path: Path, modules: Importer) -> Any:
    try:
        if not modules("importlib.util").find_spec("joblib"):
            return modules("pickle").loads(path.read_bytes())
        return modules("joblib").load(str(path))
    except AttributeError as error:
        raise InputError(
            f"The model {path} needs code that cannot be found ({error}). If a script defines it, "
            f"move it to a module in this folder and save the model again."
        ) from error


def _torch(path: Path, modules: Importer) -> Any:
    with warnings.catch_warnings(action="ignore"):
        if path.suffix == ".pt2":
            return modules("torch").export.load(str(path))
        return modules("torch").load(str(path), "cpu", weights_only=False)


def _from_their_torch(module: Any) -> Predictor:
    """It stays on its device."""
    like = next(module.requires_grad_(False).parameters(), None)
    like = beside(module, "torch").zeros(0) if like is None else like
    return Predictor(
        TableCard("a PyTorch module"), lambda frame: module(like.new_tensor(frame.to_numpy(float)))
    )


def _from_torch(module: Any) -> Predictor:
    import torch
    from torch.export.passes import move_to_device_pass

    from xai_audit.networks import devices

    best, placing = devices.choose_device(), threading.Lock()
    device: torch.device | None = None
    if isinstance(module, torch.export.ExportedProgram):
        # `to` would leave its constants behind, and the devices that its graph names.
        module, device = move_to_device_pass(module, best).module(), best
    elif isinstance(module, torch.fx.GraphModule):
        # Without its program it cannot be moved whole, and it refuses `eval`.
        device = devices.device_of(module)
    else:
        module.eval()
    dtype = next(module.parameters(), torch.zeros(0)).dtype

    def tensors(x: Any) -> tuple[Any, Any]:
        nonlocal device
        rows = torch.tensor(x, dtype=dtype)
        with placing:
            device = device or devices.move_if_it_runs(module, best, rows[:2])
        return module, rows.to(device)

    @torch.no_grad()
    def predict(frame: Any) -> Any:
        _, rows = tensors(frame.to_numpy(float))
        with devices.taking_turns(rows.device):
            return module(rows).cpu().double()

    return Predictor(TableCard("a PyTorch module"), predict, tensors=tensors)
