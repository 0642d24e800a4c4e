"""From a model, whose attributes users change at will, to checked weights, settings and vocabulary."""

from typing import Any

import numpy as np

from .._base.epochs import epochs_for
from .._base.settings import MODEL_RANGES, Objective, Settings, check, noise_seed
from .._dimensions.distributions import Dimensions
from .._recommend.ranking import Outputs
from .._store.keys import UNKNOWN, check_keys, earlier_rows
from .._store.rows import Rows
from .._train.plan import trained_objective
from .._train.policy import Policy
from .._train.vocabulary import Tree, Vocabulary, noise_shares
from .._train.weights import Weights
from .protocols import Model
from .vectors import make_writable, reorder_locks

OUTPUTS = {"syn1neg": "contexts", "syn1": "nodes"}  # gensim's names for the roles
UNTRAINED = "untrained_count"  # in `wv.expandos`, from build_vocab until its text has been trained


def adapt(model: Model, **options: Any) -> tuple[Weights, Settings, Vocabulary]:
    """The weights, settings and vocabulary that training needs.

    `options` are further `Settings`, or replace the model's.
    """
    check_settings(model)
    weights, wv = weights_of(model), model.wv
    expandos = wv.expandos
    if not wv.key_to_index:
        raise RuntimeError(
            "you must first build vocabulary before training the model. If build_vocab has run, no word "
            f"occurred `min_count` ({model.min_count}) times: lower it, or use more text"
        )
    needed = [weights.inputs, expandos.get("count"), expandos.get("sample_int")]
    needed += [weights.contexts, model.cum_table] if model.negative else []
    needed += [weights.nodes, expandos.get("point"), expandos.get("code")] if model.hs else []
    if any(part is None or len(part) != len(wv) for part in needed):
        raise RuntimeError(
            "some words have no training weights: vectors were added or replaced, or `hs` or `negative` was turned "
            "on, after the vocabulary was built. Call build_vocab(corpus, update=True) first"
        )
    own = {name: getattr(model, name) for name in ("min_gain", "alpha_exponent", "regularization", "initial_size")}
    own |= {name: bool(getattr(model, name)) for name in ("sg", "cbow_mean", "shrink_windows", "compute_loss")}
    own |= {name: int(getattr(model, name)) for name in ("window", "negative", "workers", "batch_words")}
    own["epochs"] = int(model.epochs or epochs_for(expandos["count"].sum()))
    vocabulary = Vocabulary(
        key_to_index=wv.key_to_index,
        counts=expandos["count"],
        keep_chances=expandos["sample_int"],
        noise=noise_shares(model.cum_table) if model.negative else None,
        regularized=weights.inputs.from_noise,
        locks=wv.vectors_lockf,
        tree=Tree.from_paths(expandos["point"], expandos["code"]) if model.hs else None,
        repetition=model.repetition,
        untrained=expandos.get(UNTRAINED),
        was_trained=bool(model.train_count),
        own_locks=getattr(wv, "vectors_vocab_lockf", np.ones(1)),
    )
    return weights, Settings(objective_of(model), seed=noise_seed(model.seed), **own | options), vocabulary


def follows_the_corpus(model: Model) -> bool:
    """Whether `epochs` is left to us: the user has given no number, or only the one that we chose."""
    return model.epochs is None or model.epochs == model._chosen_epochs


def check_settings(model: Model) -> None:
    check(**{name: getattr(model, name) for name in (*MODEL_RANGES, "repetition")})
    if not model.hs and not model.negative:
        raise ValueError("`hs` and `negative` are both 0, so nothing would be trained; set one of them")


def objective_of(model: Model) -> Objective:
    names = "dim_penalty", "l2_penalty", "dim_step", "z_samples"
    check(**(own := {name: getattr(model, name) for name in names}))
    return Objective(own["dim_penalty"], own["l2_penalty"], int(own["dim_step"]), int(own["z_samples"]))


def dimensions_of(model: Model) -> Dimensions:
    contexts = _contexts(model, "p(z|w)")
    check(repetition=model.repetition)
    objective = trained_objective(objective_of(model), model.min_gain, model.repetition, Policy())
    inputs = model._plain_vectors()._store.consistent_view().rows
    return Dimensions(inputs, contexts, noise_shares(model.cum_table), objective)


def outputs_of(model: Model) -> Outputs:
    def log_noise(rows: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(noise_shares(model.cum_table, rows), np.finfo(np.float32).tiny))

    # CBOW learns from the mean. Skip-gram's keys would add up if each told something new; the root is between.
    return Outputs(_contexts(model, "a recommendation"), log_noise, overlap=0.5 if model.sg else 1)


def _contexts(model: Model, purpose: str) -> Rows:
    contexts = weights_of(model).contexts
    if contexts is None or model.cum_table is None or not 0 < len(contexts) == len(model.wv):
        raise RuntimeError(
            f"{purpose} needs a context vector for every word: train with `negative` above 0, and after adding "
            "vectors call build_vocab(corpus, update=True)"
        )
    return contexts.consistent_view().rows


def weights_of(model: Model, *, follow: bool = True) -> Weights:
    """The weights, in step with whatever the user has done to `wv`. A new vocabulary has no keys to `follow`."""
    if follow:
        follow_keys(model)
    wv, weights = model.wv, model._weights
    if weights.max_length and wv.vector_size != weights.max_length:
        raise ValueError(f"`wv` is {wv.vector_size} wide, but the model's `vector_size` is {weights.max_length}")
    model._adopt_vectors()
    vars(model.wv).setdefault("vectors_lockf", np.ones(1, np.float32))
    make_writable(model.wv)
    return weights


def follow_keys(model: Model, *, contexts_done: bool = False) -> None:
    """After keys of `wv` were sorted or deleted, or it was replaced, move along all else that belongs to them."""
    wv, weights = model.wv, model._weights
    known, store = weights.keys, getattr(wv, "_store", None)
    keys = list(wv.index_to_key) if store is None else wv.index_to_key
    if not contexts_done:
        if (keys if len(keys) == len(known) else keys[: len(known)]) == known:
            return
        check_keys(keys, wv.key_to_index, len(wv.vectors if store is None else store))
    rows = earlier_rows(known, keys, may_be_renamed=store is weights.inputs)
    if weights.contexts is not None and not contexts_done:
        weights.contexts.reorder(rows, weights.initial_length(model.initial_size))
    if len(wv) < len(known) and UNKNOWN not in rows:
        wv.expandos = {name: each[rows] if len(each) == len(known) else each for name, each in wv.expandos.items()}
        reorder_locks(wv, rows, len(known))
    weights.keys = list(wv.index_to_key)
    model._is_filtered |= int(np.count_nonzero(rows != UNKNOWN)) < len(known)
    if UNKNOWN in rows and not contexts_done:
        model.cum_table = None  # new words have no counts yet, so training is refused until build_vocab has run
    elif model.cum_table is not None and not np.array_equal(rows, np.arange(len(known))):
        model.make_cum_table()
