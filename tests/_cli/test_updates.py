from sdgensim import SDWord2Vec


def test_an_update_and_what_it_changed(run, tmp_path, trained_once):
    (tmp_path / "new.txt").write_text("police cricket wicket batsman newword\n" * 2000)
    assert run("train new.txt --update lee.model --replay lee.txt --epochs 3 -o new.model --json")["new_words"] == 2
    assert SDWord2Vec.load("new.model").epochs == trained_once.epochs
    result = run("compare lee.model new.model --topn 40 --json")  # of 350; a dozen keep no neighbour at all
    assert (sorted(result["new_words"]), result["n_lost_words"]) == (["batsman", "newword"], 0)
    assert "police" in [each["word"] for each in result["moved"]]
    assert "keeps 100% for common words and 100% for rare" in run("compare lee.model lee.model")
    assert "0 of the words are new" in run("train new.txt --update new.model --epochs 1 -o new.model")


def test_mistakes_are_named(run):
    run("export lee.model -o lee.safetensors")
    assert "leave out --vector-size" in run("train lee.txt --update lee.model --vector-size 8 -o out", 1)
    assert "needs a whole model" in run("train lee.txt --update lee.safetensors -o out", 1)
    assert "--update too" in run("train lee.txt --replay lee.txt -o out", 1)
