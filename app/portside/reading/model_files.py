"""Where the files of a sentence-embedding model are."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import platformdirs

from portside.api.errors import NotConfiguredError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
# By preference: a quantised network is a quarter of the size, and nearly twice as fast.
NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path


def require_extra() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise NotConfiguredError(
            'The semantic extra is not installed. Run pip install ".[semantic]" in Portside\'s folder.'
        )


def download_folder(name: str) -> Path:
    return platformdirs.user_data_path("portside", False) / "models" / name.replace("/", "--")


def own_folder(model: str) -> Path | None:
    """The folder that `model` names, if it is one."""
    folder = Path(os.path.expanduser(model))
    return folder.absolute() if folder.is_dir() else None


def find_model(model: str) -> ModelFiles:
    require_extra()
    folder = own_folder(model) or download_folder(model)
    network = next(filter(os.path.isfile, (folder / name for name in NETWORKS)), None)
    if network and os.path.isfile(folder / TOKENIZER):
        return ModelFiles(folder / TOKENIZER, network)
    if own_folder(model):
        raise NotConfiguredError(f"The folder {model} holds no model. It needs {TOKENIZER} and model.onnx.")
    raise NotConfiguredError(
        f"The model {model} is no folder, and is not downloaded. Run portside model, or correct semantic.model."
    )
