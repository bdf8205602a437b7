import platform
import subprocess
import sys

import pytest

SCRIPT = """
import resource, numpy as np
from sklearn_ssp import LocalSSClassifier

def count_page_faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    layers = [np.ones(2 << 20, np.uint8) for _ in range(16)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

print(min(count_page_faults() for _ in range(3)))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_freed_arrays_are_reused_without_page_faults():
    assert int(subprocess.check_output([sys.executable, "-c", SCRIPT])) < 100
