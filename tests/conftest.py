import copy
import os

import pytest
from corpora import LEE
from hypothesis import settings

from sdgensim import SDWord2Vec
from sdgensim._base.threads import ThreadPool
from sdgensim._kernels import simd as _simd

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="try every case where a test would take a sample")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Test processes already fill the cores, where the spinning threads of OpenMP and BLAS would only slow them."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def _one_worker(request, monkeypatch):
    """One worker makes a run repeatable, so a test gets no more unless what it asserts holds in any order of theirs."""
    if not request.node.get_closest_marker("threads"):
        start = ThreadPool.__init__
        monkeypatch.setattr(ThreadPool, "__init__", lambda self, _, *rest, **named: start(self, 1, *rest, **named))


@pytest.fixture(params=_simd.available())
def variant(request):
    """Each set of kernels that this processor can run, forced in turn."""
    _simd.select(request.param)
    yield request.param
    _simd.select(_simd.available()[0])


@pytest.fixture(scope="session")
def trained_once():
    return SDWord2Vec(LEE, sg=1, epochs=30, workers=1)


@pytest.fixture
def model(trained_once):
    """A skip-gram model of gensim's small news corpus, which the test may change."""
    return copy.deepcopy(trained_once)
