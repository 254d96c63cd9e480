"""Wrapping asv's internals. asv is pinned for this reason."""

from collections.abc import Callable
from functools import partial
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a function or class method by `wrapper`, which gets the original first."""
    replacement = partial(wrapper, getattr(owner, name))
    setattr(owner, name, staticmethod(replacement) if isinstance(owner, type) else replacement)


def wrap_method(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    """The same for an instance method; `wrapper` gets the original, then the instance."""
    stock = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(stock, *arguments, **options))
