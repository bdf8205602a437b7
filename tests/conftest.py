import os

import pytest
from hypothesis import HealthCheck, settings
from needs import unavailable
from toys import ESTIMATORS, toy_proteins

from sklearn_ssp import InputError
from sklearn_ssp.esm.checkpoints import find_checkpoint

# Some machines set this to decades, which overflows in Hugging Face's HTTP library.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", "0")) > (DAY := 86_400):
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(DAY)

# Kernels compile inside the first example, so no deadline can hold.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def train():
    return toy_proteins(36, seed=0)


@pytest.fixture(scope="session")
def unseen():
    return toy_proteins(12, seed=1)


@pytest.fixture(scope="session", params=ESTIMATORS)
def kind(request):
    return request.param


@pytest.fixture
def estimator(kind):
    return ESTIMATORS[kind]()


@pytest.fixture(scope="session")
def fitted(kind, train):
    return ESTIMATORS[kind]().fit(*train)


@pytest.fixture(scope="session")
def esm():
    """The smallest language model."""
    try:
        return find_checkpoint("esm2-8m", None)
    except InputError as error:
        unavailable(str(error))
