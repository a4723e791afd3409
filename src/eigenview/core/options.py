"""Checks of the options that public calls take."""

from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import cache, wraps
from inspect import Parameter, signature
from math import isfinite
from numbers import Real
from typing import Any, get_args

from eigenview.core.errors import OptionError


def checked[**Arguments, Result](call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a misspelt option an ``OptionError`` that suggests the right one.

    The options are the call's own parameters, and the keys of its ``**options: Unpack[...]``.
    """

    @cache
    def known() -> frozenset[str]:
        names = set()
        for name, parameter in signature(call).parameters.items():
            if parameter.kind is Parameter.VAR_KEYWORD:
                names |= get_args(parameter.annotation)[0].__annotations__.keys()
            elif parameter.kind is not Parameter.VAR_POSITIONAL:
                names.add(name)
        return frozenset(names - {"self", "cls"})

    @wraps(call)
    def checking(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if options and not known().issuperset(options):
            raise unknown_option(min(options.keys() - known()), known())
        return call(*arguments, **options)

    return checking


def unknown_option(name: str, known: Collection[str]) -> OptionError:
    """The error for a name that is none of the ``known`` ones."""
    likely = get_close_matches(name.lower(), known, 1)
    hint = f"Did you mean {likely[0]!r}?" if likely else f"Use {', '.join(sorted(known))}."
    return OptionError(f"Unknown setting or option {name!r}. {hint}")


def only(kind: type, options: Mapping[str, Any]) -> Any:
    """Those of some options that the TypedDict ``kind`` has."""
    return {name: value for name, value in options.items() if name in kind.__annotations__}


def positive(name: str, value: Any) -> float:
    """``value`` as a float, if it is a number above 0."""
    if not (isinstance(value, Real) and isfinite(value) and float(value) > 0):
        raise OptionError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)
