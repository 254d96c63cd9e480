"""The asv plugin. asv imports it from the working tree and calls `setup`."""

from functools import cache


@cache
def setup() -> None:
    # Importing `environment` is what registers its class with asv.
    from gpukernels.asv_plugin import direction, environment, find, machine, publish  # noqa: F401

    for module in (direction, find, machine, publish):
        module.install()
