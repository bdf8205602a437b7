"""What to do about a download or a program that a test needs, and this machine lacks."""

import importlib
import os

import pytest


def unavailable(reason):
    (pytest.fail if os.environ.get("SSP_REQUIRE_ALL") else pytest.skip)(reason)


def module_or_unavailable(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        unavailable(f"{error}: .ci/run shows how to install it")
