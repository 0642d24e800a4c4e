import re

import pytest


def pytest_collection_modifyitems(items):
    """gensim's own tests of quality each train a model at length."""
    for item in items:
        if re.search(r"_suite\.py::.*test_(sg_|cbow_|evaluate_word_pairs|locking)", item.nodeid):
            item.add_marker(pytest.mark.slow)
