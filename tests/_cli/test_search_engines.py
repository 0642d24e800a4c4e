"""Searching an index with a file of `sdgensim synonyms`, through the configurations that docs/synonyms.md gives."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from sdgensim import SDKeyedVectors

pytestmark = pytest.mark.slow

GROUPS = [["il-6", "interleukin"], ["bank_of_england", "boe"], ["they", "unable"], ["vitamin_a", "retinol"]]
GROUPS += [["=cmd,x", "#b\\d=>e"], ["c++", "java"], ["été", "summer"]]
DOCUMENTS = ["IL-6 rose", "Interleukin fell", "The Bank of England met", "BoE holds", "They left", "Unable to come"]
DOCUMENTS += [
    "Retinol helps",
    "Vitamin A helps",
    "Vitamin C helps",
    "Java code",
    "England has a bank",
    "L été",
    "Summer",
]
HITS = {
    **dict.fromkeys(["IL-6", "interleukin"], (0, 1)),
    **dict.fromkeys(["Bank of England", "BoE"], (2, 3)),
    **dict.fromkeys(["vitamin A", "retinol"], (6, 7)),
    **{"they": (4,), "unable": (5,), "c": (8,), "java": (9,), "ÉTÉ": (11, 12)},
}
SEARCH_WITH_LUCENE = """
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

class Search {
    static Analyzer analyzer(String name) throws Exception {
        var builder = CustomAnalyzer.builder(Path.of("."));
        for (var line : Files.readAllLines(Path.of(name))) {
            var cells = line.split(" ");
            var options = Arrays.copyOfRange(cells, 2, cells.length);
            if (cells[0].equals("tokenizer")) builder.withTokenizer(cells[1], options);
            else builder.addTokenFilter(cells[1], options);
        }
        return builder.build();
    }

    public static void main(String[] arguments) throws Exception {
        var index = new ByteBuffersDirectory();
        try (var writer = new IndexWriter(index, new IndexWriterConfig(analyzer("index")))) {
            for (var text : Files.readAllLines(Path.of("documents")))
                writer.addDocument(List.of(new TextField("text", text, Field.Store.NO)));
        }
        var searcher = new IndexSearcher(DirectoryReader.open(index));
        var queries = new QueryBuilder(analyzer("query"));
        queries.setAutoGenerateMultiTermSynonymsPhraseQuery(true);
        for (var text : Files.readAllLines(Path.of("queries"))) {
            var hits = searcher.search(queries.createBooleanQuery("text", text), 99).scoreDocs;
            System.out.println(Arrays.stream(hits).map(hit -> hit.doc).sorted().toList());
        }
    }
}
"""


def configuration(language):
    page = Path(__file__).parents[2] / "docs/synonyms.md"
    return re.search(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1]


@pytest.fixture(autouse=True)
def _synonyms(run):
    wv = SDKeyedVectors(len(GROUPS))
    wv.add_vectors([key for group in GROUPS for key in group], np.eye(len(GROUPS)).repeat(2, axis=0))
    wv.save("v")
    run("synonyms v -o synonyms.txt")


def hits_in_lucene(field_type):
    jars = [
        *Path("/usr/share/java").glob("lucene-core-8*"),
        *Path("/usr/share/java").glob("lucene-analyzers-common-8*"),
    ]
    if not (jars and shutil.which("java")):
        pytest.skip("it needs Debian's default-jdk-headless and liblucene8-java")
    for analyzer in ElementTree.fromstring(field_type):
        lines = []
        for step in analyzer:  # Solr finds the classes by these short names, and Lucene has other ones
            name = re.fullmatch(r"solr\.(\w+?)(Tokenizer|Filter)Factory", step.attrib.pop("class"))[1]
            options = " ".join(f"{option} {value}" for option, value in step.attrib.items())
            lines.append(f"{step.tag} {name} {options.replace('solr.', 'org.apache.lucene.analysis.standard.')}")
        Path(analyzer.get("type")).write_text("\n".join(lines))
    for name, content in [("documents", DOCUMENTS), ("queries", HITS), ("Search.java", [SEARCH_WITH_LUCENE])]:
        Path(name).write_text("\n".join(content), "utf-8")
    printed = subprocess.check_output(["java", "-cp", ":".join(map(str, jars)), "Search.java"], text=True)
    return dict(zip(HITS, (tuple(json.loads(line)) for line in printed.splitlines()), strict=True))


def test_solrs_field_type_finds_the_synonyms_and_needs_its_tokenizer():
    assert hits_in_lucene(configuration("xml")) == HITS
    assert hits_in_lucene(re.sub('tokenizerFactory="[^"]*"', "", configuration("xml")))["IL-6"] == (0,)


@pytest.fixture
def opensearch():
    """A function that sends a request to a new server, which listens on loopback only."""
    if not (program := shutil.which("opensearch")):
        pytest.skip("it needs conda-forge's opensearch on the PATH")
    with tempfile.TemporaryDirectory() as scratch:
        folder, user = Path(scratch), "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        home = Path(program).resolve().parents[1]
        (home / "plugins").mkdir(exist_ok=True)  # which that user could not make
        shutil.copytree(home / "config", folder / "config")
        shutil.copy("synonyms.txt", folder / "config")
        options = folder / "config/jvm.options"  # which would log to the server's own folder
        options.write_text(re.sub(r".*logs/.*", "", options.read_text()))
        for path in (folder, *folder.rglob("*")) if user else ():
            shutil.chown(path, user)
        settings = {"network.host": "127.0.0.1", "http.port": 0, "transport.port": 0, "node.portsfile": "true"}
        settings |= {"discovery.type": "single-node", "path.data": folder / "data", "path.logs": folder / "logs"}
        settings |= {"cluster.routing.allocation.disk.threshold_enabled": "false"}
        variables = {"OPENSEARCH_PATH_CONF": str(folder / "config"), "OPENSEARCH_TMPDIR": scratch}
        variables |= {"OPENSEARCH_JAVA_OPTS": "-Xms256m -Xmx256m -XX:TieredStopAtLevel=1"}
        variables |= {"OPENSEARCH_JAVA_HOME": str(Path(program).parents[1] / "lib/jvm")}
        command = [Path(program).resolve(), *(f"-E{name}={value}" for name, value in settings.items())]
        server = subprocess.Popen(command, env=os.environ | variables, user=user, cwd=folder)
        try:
            deadline, ports = time.monotonic() + 600, folder / "logs/http.ports"
            while not ports.exists():
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)

            def send(method, path, body):
                connection = HTTPConnection(ports.read_text().split()[0], timeout=300)
                connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
                with connection.getresponse() as response:
                    return json.load(response)

            yield send
        finally:
            server.kill()
            server.wait()


def test_opensearchs_index_finds_the_synonyms(opensearch):
    assert opensearch("PUT", "/texts", json.loads(configuration("json"))).get("acknowledged")
    for number, text in enumerate(DOCUMENTS):
        opensearch("PUT", f"/texts/_doc/{number}?refresh=true", {"text": text})
    for query, expected in HITS.items():
        hits = opensearch("POST", "/texts/_search", {"query": {"match": {"text": query}}})["hits"]["hits"]
        assert tuple(sorted(int(hit["_id"]) for hit in hits)) == expected, query
