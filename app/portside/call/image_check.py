"""An image cannot be masked, so one that shows a login's secret is refused."""

import base64
from collections.abc import Sequence

from httpx2 import URL, Headers

from portside.api.entries import Image
from portside.api.errors import NotAllowedError, NotConfiguredError, UnreadableDocumentError, UnsupportedContentError
from portside.call.call import Call, Target
from portside.net.response import Response


def shows_secret() -> NotAllowedError:
    return NotAllowedError("The page shows a secret of a stored login, so it has no image. Read its text.")


async def check_images(call: Call, images: Sequence[Image], source_text: str | None) -> None:
    """`source_text` is what they were drawn from, or None for pixels. Text recognition reads what that may lack."""
    from portside.convert.ocr.locate import find_tesseract

    if not (masker := call.masker):
        return
    if source_text and masker.finds(source_text):
        raise shows_secret()
    try:
        can_read = call.ocr.enabled and find_tesseract(call.ocr.executable, call.shared.settings_store.environ)
    except NotConfiguredError:
        can_read = False
    if masker.secrets and source_text is None and not can_read:
        raise NotAllowedError(
            "A picture from a login's site may show its secret, and checking that needs text recognition. "
            "A person can install Tesseract, and turn on ocr.enabled."
        )
    for image in images if masker.secrets and can_read else ():
        response = Response(headers=Headers({"content-type": image.mime_type}), body=base64.b64decode(image.data))
        try:
            text = (await call.convert(Target(URL()), response)).text
        except (UnsupportedContentError, UnreadableDocumentError):
            # It holds no words.
            continue
        if masker.finds(text) or masker.finds_misread(text):
            raise shows_secret()
