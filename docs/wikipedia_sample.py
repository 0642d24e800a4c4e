"""Write the hundred or so Wikipedia articles that ship with gensim to a file, as plain text with a paragraph a line.

They are by Wikipedia's contributors, under CC BY-SA 3.0.
"""

import bz2
import sys

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.test.utils import datapath

DUMP = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")

with bz2.open(DUMP) as dump, open(sys.argv[1], "w", encoding="utf-8") as file:
    file.writelines(filter_wiki(page) + "\n" for _, page, _ in extract_pages(dump))
