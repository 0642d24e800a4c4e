import pytest
from clusters import N_TOPICS, cluster_client
from corpora import topical
from gensim.utils import save_as_line_sentence

from sdgensim._cluster.rounds import Replicas


@pytest.fixture(scope="module")
def client():
    with cluster_client(2) as client:
        yield client


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("cluster") / "topical.txt"
    save_as_line_sentence(topical(N_TOPICS), str(path))
    return path


@pytest.fixture
def rounds(monkeypatch):
    """The spans of each round that has been merged."""
    merged, train = [], Replicas.train

    def noted(self, spans, rate_scale):
        reports = train(self, spans, rate_scale)
        merged.append(list(spans.values()))
        return reports

    monkeypatch.setattr(Replicas, "train", noted)
    return merged
