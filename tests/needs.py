"""What to do about a download or a program that a test needs, and this machine lacks."""

import os

import pytest


def unavailable(reason):
    (pytest.fail if os.environ.get("SSP_REQUIRE_ALL") else pytest.skip)(reason)
