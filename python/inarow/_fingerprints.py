"""Hashes of users' code, by which a folder knows the player, net or loss that it began with.

A fingerprint covers the instructions of a function, and all that it can reach: its defaults, its
closure, the globals that it names, and the attributes and classes of objects. So it does not depend
on comments, on line numbers or on the process. Code of installed packages counts by its name.
"""

import dis
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from inarow import _native

Place: TypeAlias = tuple[object, ...]
"""The names that lead to a value."""

DEEPEST_PLACE = 100
# The digest of a value that is met again within itself, as a recursive function is.
CIRCLE = "a circle"
# What these hold differs from one call to the next, and says nothing about the code.
FLEETING = {"Random", "RandomState", "Generator", "device", "RemovableHandle", "tqdm"}

# A count or a cache does not make another player. So for each value that our calls have left in a
# variable, this has the one that the variable held before them.
earlier_values: dict[tuple[Place, str], str] = {}


class Fingerprints(ExitStack):
    """What the code changes about itself before the `with` block ends is left out of later ones."""

    def of(self, code: object, weights: Mapping[str, object] | None = None) -> str:
        """Any `weights` count by their names alone."""
        first = Walk(weights or {}, before={})
        self.callback(lambda: Walk(weights or {}, before=first.variables).start(code))
        return _native.fingerprint(first.start(code).encode())


class Walk:
    """One pass over all that some code can reach. It notes what differs from `before`."""

    def __init__(self, weights: Mapping[str, object], before: dict[Place, str]) -> None:
        self.before = before
        self.variables: dict[Place, str] = {}
        # Each value is kept beside its digest, so that no other can take its id.
        self.met = {id(tensor): (tensor, name) for name, tensor in weights.items()}

    def start(self, code: object) -> str:
        return self.variable(code, (getattr(code, "__qualname__", type(code).__qualname__),))

    def variable(self, value: object, place: Place) -> str:
        digest = self.digest(value, place)
        if place in self.before and digest not in (self.before[place], CIRCLE):
            earlier_values[place, digest] = self.before[place]
        self.variables[place] = earlier_values.get((place, digest), digest)
        return self.variables[place]

    def named(self, values: Mapping[Any, object], place: Place) -> list[tuple[str, str]]:
        return sorted((str(key), self.variable(values[key], (*place, key))) for key in [*values])

    def digest(self, value: object, place: Place) -> str:
        if value is None or type(value) in (bool, int, str):
            return repr(value)
        if type(value) is float:
            return f"{value:.7g}"
        if id(value) not in self.met:
            self.met[id(value)] = value, CIRCLE
            parts = self.parts(value, place) if len(place) < DEEPEST_PLACE else None
            self.met[id(value)] = value, _native.fingerprint(repr(parts).encode())
        return self.met[id(value)][1]

    def parts(self, value: Any, place: Place) -> object:
        def each(*items: object) -> list[str]:
            return [self.digest(item, (*place, index)) for index, item in enumerate(items)]

        if type(value) in (list, tuple):
            return each(*value)
        if type(value) is dict:
            return each(*value, *value.values())
        if isinstance(value, set | frozenset):
            return sorted(each(*value))
        if isinstance(value, bytes):
            return _native.fingerprint(value)
        if isinstance(value, np.ndarray | np.generic):
            return each(value.shape, summary(value))
        if isinstance(value, CodeType):
            steps = [(step.opname, step.argval) for step in dis.get_instructions(value)]
            keywords = [constant for constant in value.co_consts if isinstance(constant, tuple)]
            return each(steps, keywords, value.co_varnames, value.co_exceptiontable)
        if isinstance(value, MethodType):
            return each(value.__func__, value.__self__)
        if isinstance(value, property):
            return each(value.fget, value.fset)
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType):
            return self.function(value, place)
        if isinstance(value, type):
            if is_installed_class(value):
                return value.__name__
            return each(*value.__bases__), self.named(members(value), place)
        kind, state, rest = taken_apart(value)
        return each(kind, *rest), self.named(state, place)

    def function(self, function: FunctionType, place: Place) -> object:
        variables = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The variable has no value yet.
                variables[name] = cell.cell_contents
        module = function.__globals__.get("__name__")
        if is_installed(module):
            wrapped = getattr(function, "__wrapped__", variables)
            return function.__qualname__, self.digest(wrapped, place)
        for name in ["__code__", "__defaults__", "__kwdefaults__", "__dict__"]:
            variables[name] = getattr(function, name)
        return self.named(variables, place), self.named(globals_of(function), (module,))


def is_installed(module: str | None) -> bool:
    package = str(module).partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    is_known = package == "inarow" or package in sys.stdlib_module_names
    return package != "__main__" and (is_known or "-packages" in file)


def is_installed_class(kind: type) -> bool:
    # A class that `exec` has made claims to be of the module `builtins`.
    is_there = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    return is_installed(kind.__module__) and (is_there or kind.__module__ != "builtins")


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions that it defines."""
    for step in dis.get_instructions(code):
        yield from instructions(step.argval) if isinstance(step.argval, CodeType) else [step]


def globals_of(function: FunctionType) -> dict[str, object]:
    """Those that it names, also as in `helpers.score` where `helpers` is the user's module."""
    found: dict[str, object] = {}
    space: dict[str, object] = {}
    path = ""
    for step in instructions(function.__code__):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            space, path = function.__globals__, ""
        elif step.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            continue
        path += f".{step.argval}"
        value = space.get(step.argval)
        if step.argval in space:
            found[path] = value
        is_own_module = isinstance(value, ModuleType) and not is_installed(value.__name__)
        space = vars(value) if is_own_module else {}
    return found


def members(kind: type) -> dict[str, object]:
    """Without Python's notes on a class, and the methods that a library has put there."""

    def counts(name: str, member: object) -> bool:
        if isinstance(member, FunctionType):
            return member.__name__ != name or not is_installed(member.__module__)
        return callable(member) or not name.startswith("__")

    return {name: member for name, member in vars(kind).items() if counts(name, member)}


def summary(array: Any) -> object:
    """For floats, two figures that any real change moves, and another CPU's rounding does not."""
    if array.dtype.kind != "f":
        return array.tolist() if array.dtype.hasobject else array.tobytes()
    numbers = np.nan_to_num(array.astype(float).ravel(), posinf=1e4, neginf=-1e4)
    length = float(np.linalg.norm(numbers))
    direction = np.random.RandomState(0).uniform(-1, 1, numbers.size)
    return f"{length:.5g}", round(float(numbers @ direction) / (length or 1), 4)


def taken_apart(thing: Any) -> tuple[object, Mapping[Any, object], list[object]]:
    """An object's class, its attributes, and whatever else it is made of."""
    kind = type(thing)
    ancestors = {base.__name__ for base in kind.__mro__ if is_installed_class(base)}
    if ancestors & FLEETING:
        return kind, vars(thing) if not is_installed_class(kind) else {}, []
    if "Tensor" in ancestors and hasattr(thing, "detach"):
        # One with a graph is left over from a forward pass.
        return None, {}, [thing.detach().cpu().to_dense().double().numpy()] if thing.is_leaf else []
    if "ScriptModule" in ancestors:
        methods = [part.code for part in thing.modules() if part._c._has_method("forward")]
        return None, thing.state_dict(keep_vars=True), [methods]
    if ancestors & {"Module", "Optimizer"} and hasattr(thing, "state_dict"):
        return kind, torch_attributes(thing), []
    is_wrapper = is_installed_class(kind) and (callable(thing) or kind is classmethod)
    if is_wrapper and hasattr(thing, "__wrapped__"):
        return None, {}, [thing.__wrapped__]
    if "ScriptFunction" in ancestors or "ScriptMethod" in ancestors:
        return None, {}, [thing.code]
    try:
        recipe = thing.__reduce_ex__(4)
    except Exception:
        # What cannot be pickled, such as a file or a lock.
        return kind, getattr(thing, "__dict__", {}), []
    if isinstance(recipe, str):
        return kind, {}, [recipe]
    _, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
    attributes = state if isinstance(state, dict) else {"state": state}
    return kind, attributes, [arguments, list(items or ()), list(pairs or ())]


def torch_attributes(thing: Any) -> dict[str, object]:
    """Those of a module or an optimiser, without what its work leaves there."""
    attributes = dict(vars(thing))
    for name, value in vars(thing).items():
        if "_hooks" in name and isinstance(value, dict):
            # Their keys count the hooks of the whole process.
            attributes[name] = list(value.values())
    if "param_groups" in attributes:
        return attributes | {"state": None}
    if "_orig_mod" in thing._modules:
        return {"compiled": thing._orig_mod}
    forward = getattr(inspect.unwrap(type(thing).forward), "__code__", None)
    steps = instructions(forward) if forward else []
    for name in ["training", *(step.argval for step in steps if step.opname == "STORE_ATTR")]:
        attributes.pop(name, None)
    return attributes
