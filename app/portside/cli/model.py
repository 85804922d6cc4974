"""`portside model`: gets a model for matching by meaning, tries it, and names it in the settings."""

import os
from contextlib import aclosing

from portside.api.errors import InvalidRequestError, NotFoundError, UnreachableError
from portside.cli.terminal import note, show
from portside.net.browser_tls import trusted_bundle
from portside.reading.embeddings import EmbeddingModel
from portside.reading.model_files import DEFAULT_MODEL, NETWORKS, TOKENIZER, download_folder, own_folder, require_extra
from portside.runtime.runtime import Runtime
from portside.settings import Settings
from portside.settings.store import SettingsStore


def download(name: str | None, settings: Settings) -> str:
    """Returns what `semantic.model` should be. A folder needs no download."""
    require_extra()
    name = name or settings.semantic.model or DEFAULT_MODEL
    if folder := own_folder(name):
        return str(folder)
    # The library takes these from the environment, as it is imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if proxy := settings.network.proxy:
        os.environ.update(https_proxy=proxy, http_proxy=proxy)
    with trusted_bundle(settings.network.ca_file) as bundle:
        if settings.network.ca_file:
            os.environ["SSL_CERT_FILE"] = bundle
        _download_files(name)
    return name


def _download_files(name: str) -> None:
    from httpx2 import HTTPError
    from huggingface_hub import errors, hf_hub_download, list_repo_files

    try:
        files = list_repo_files(name)
        network = next((each for each in NETWORKS if each in files), None)
        if not network or TOKENIZER not in files:
            raise NotFoundError(f"{name} has no {TOKENIZER} and model.onnx. Name one that has, as {DEFAULT_MODEL}.")
        for file in (TOKENIZER, network):
            hf_hub_download(name, file, local_dir=download_folder(name))
    except errors.HFValidationError:
        raise InvalidRequestError(f"{name} is neither a folder nor a model's name, such as {DEFAULT_MODEL}.") from None
    except (HTTPError, OSError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UnreachableError(
            f"{name} could not be downloaded: {cause}. Check the name, or set HF_ENDPOINT to a mirror of the hub."
        ) from None


async def enable(store: SettingsStore, model: str) -> int:
    async with aclosing(Runtime.start(store)) as runtime:
        await runtime.part(EmbeddingModel).start(model)
    await store.save({"semantic": {"model": model}})
    show(f"The model works. semantic.model is {model} in {store.path}.")
    if store.current().semantic.model != model:
        note(f"{store.sources()['semantic.model']} overrides the file. Unset it to use this model.")
    return 0
