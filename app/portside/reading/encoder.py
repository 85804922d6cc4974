"""Running a sentence-embedding model, in a worker of its own, where the model stays loaded."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from portside.api.errors import NotConfiguredError
from portside.reading.model_files import ModelFiles

# Each thread takes a whole text, which is quicker than to share one or to pad a batch.
_THREADS = 2
_MAX_TOKENS = 96
_CACHED_TEXTS = 4096


class _Encoder:
    def __init__(self, files: ModelFiles) -> None:
        # Without this, the library reports its use to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files.network, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
        self._truncation = Truncation(_MAX_TOKENS)
        self.vector = lru_cache(_CACHED_TEXTS)(self._vector)
        self.vector("A network of another kind fails here.")

    def can_read(self, text: str) -> bool:
        """A model spells out a script that it does not know, letter by letter."""
        tokens = self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None)
        return len(tokens) < 0.85 * len("".join(text.split()))

    def _vector(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: np.array([known[each.name]], np.int64) for each in self._session.get_inputs()}
        [of_tokens] = self._session.run(None, inputs)[0]
        mean = np.einsum("td->d", of_tokens)
        vector: NDArray[np.float32] = mean / (np.linalg.norm(mean) or 1)
        return vector


@lru_cache(1)
def _loaded(files: ModelFiles) -> _Encoder:
    try:
        return _Encoder(files)
    # The libraries' errors have no common base.
    except Exception as error:
        raise NotConfiguredError(
            f"The model at {files.network} does not load ({str(error)[:200]}). It must be a sentence-embedding model "
            "in ONNX form. Run portside model again, or correct semantic.model."
        ) from None


def compare(files: ModelFiles, query: str, texts: Sequence[str], deadline: float) -> list[float] | None:
    """The query's cosine with each text, as far as the `time.time()` allows. None if the model cannot read it."""
    encoder = _loaded(files)
    if not encoder.can_read(query):
        return None
    asked = encoder.vector(query)

    def cosine(text: str) -> float | None:
        return float(asked @ encoder.vector(text)) if time.time() < deadline else None

    with ThreadPoolExecutor(_THREADS) as threads:
        return [each or 0 for each in takewhile(lambda each: each is not None, threads.map(cosine, texts))]
