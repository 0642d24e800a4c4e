"""The command that writes vectors for other programs, and makes them smaller."""

from argparse import Namespace
from pathlib import Path

from .. import SDKeyedVectors
from .._base.files import is_compressed, local_file
from .._base.reading import reading
from .._encode import model2vec
from .._formats.atomic import writing
from .inputs import Result, load_any
from .paths import LABELS_SUFFIX, check_is_no_input, check_output
from .summaries import neighbours_kept, sizes_of

FORMATS = {".safetensors": "safetensors", ".bin": "binary", ".kv": "keyedvectors", ".tsv": "projector"}
FORMATS |= dict.fromkeys([".txt", ".text", ".vec", ".w2v", ".emb", ""], "text")


def export(arguments: Namespace) -> Result:
    kind, output = _format_of(arguments), arguments.output
    labels = _labels_beside(output, arguments) if kind == "projector" else None
    if kind == "model2vec":
        model2vec.check_folder(output.expanduser())
        for name in model2vec.FILES:
            check_is_no_input(output / name, arguments)
    else:
        check_output(output, tensors=kind == "safetensors")
    original, model = load_any(arguments, on_disk=arguments.size is not None or arguments.words is not None)
    if arguments.subwords:
        original = original.with_subwords(arguments.mix or "full")
    wv = _smaller(original, arguments)
    if kind == "safetensors":
        wv.save_safetensors(output)
    elif kind == "model2vec":
        wv.save_model2vec(output)
    elif labels:
        wv.save_projector(output, labels)
    elif kind == "keyedvectors":
        (plain := wv.to_keyedvectors()).lifecycle_events = None  # whose times would make every file differ
        with writing(output) as [file]:  # one file, since gensim's side files cannot change along with it
            plain.save(file)
    else:
        wv.save_word2vec_format(output, binary=kind == "binary")
    written = local_file(output / "model.safetensors" if kind == "model2vec" else output)
    result = {"output": str(output), "format": kind, "bytes": written and written.stat().st_size, **sizes_of(wv)}
    result |= {"labels": str(labels)} if labels else {}
    result |= {"documents_left_out": len(model.dv)} if hasattr(model, "dv") else {}
    return result if wv is original else result | {"neighbours_kept": neighbours_kept(wv, original)}


def _labels_beside(output: Path, arguments: Namespace) -> Path:
    labels = output.with_name(output.name.removesuffix(".tsv") + LABELS_SUFFIX)
    check_is_no_input(labels, arguments)
    if labels.exists() and not (output.exists() and _n_lines(output) == _n_lines(labels)):
        raise FileExistsError(f"the keys would replace {labels}, which is another file; choose another name")
    return labels


def _n_lines(path: Path) -> int:
    with reading(path) as file:
        return sum(1 for _ in file)


def _format_of(arguments: Namespace) -> str:
    output: Path = arguments.output
    kind = arguments.format or FORMATS.get((output.with_suffix("") if is_compressed(output) else output).suffix.lower())
    if kind is None:
        known = ", ".join(suffix for suffix in FORMATS if suffix)
        raise ValueError(f"cannot tell which format {output} should have; end it in one of {known}, or pass --format")
    if arguments.mix and not arguments.subwords:
        raise ValueError("--mix is for n-grams; pass --subwords too")
    for name in ("bits", "size"):
        if getattr(arguments, name) is not None and kind != "safetensors":
            raise ValueError(f"--{name} needs a .safetensors file: the other formats hold every entry as a float")
    if arguments.size is not None and (arguments.bits, arguments.mean_length) != (None, None):
        raise ValueError("--size chooses the bits and the lengths itself; leave out --bits and --mean-length")
    return kind


def _smaller(wv: SDKeyedVectors, arguments: Namespace) -> SDKeyedVectors:
    if arguments.size is not None or arguments.words is not None:
        wv = wv.shrink(arguments.size, words=arguments.words)
    if arguments.mean_length is not None:
        wv = wv.compress(arguments.mean_length)
    return wv if arguments.bits is None else wv.quantize(arguments.bits)
