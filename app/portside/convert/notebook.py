"""A Jupyter notebook as its cells and their text outputs."""

import json
import re
from typing import Any

from portside.api.lenient import well_formed
from portside.convert import errors
from portside.convert.decoding import decode
from portside.convert.html.fragment import fragment_to_document
from portside.convert.input import ConvertInput
from portside.document import markdown
from portside.document.builder import DocumentBuilder
from portside.document.model import Document
from portside.document.parse import parse_embedded, without_data_urls

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# A progress bar writes its line again after each carriage return.
_OVERWRITTEN = re.compile(r"(?m)^.*\r(?=.)")
# Version 3 has an output's forms beside its other fields, under these names.
_OLD_TYPES = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "png": "image/png",
    "jpeg": "image/jpeg",
}


def convert_notebook(source: ConvertInput) -> Document:
    builder = DocumentBuilder(source.max_chars, source.deadline)
    with errors.when_broken(lambda: errors.damaged("notebook")):
        notebook = json.loads(decode(source.body, source.content_type, is_json=True))
        about = notebook.get("metadata") or {}
        named = (about.get("language_info") or {}).get("name") or (about.get("kernelspec") or {}).get("language")
        cells = notebook.get("cells") or [cell for sheet in notebook.get("worksheets", ()) for cell in sheet["cells"]]
        for number, cell in enumerate(cells, 1):
            if not builder.has_room(f"cell {number:,} of {len(cells):,}"):
                break
            _write_cell(builder, cell, re.sub(r"[^\w+#-]", "", named or cell.get("language", "")), source.url)
    document = builder.build()
    return document.with_metadata(title=next((span.title for span in document.spans_of("heading")), None))


def _write_cell(builder: DocumentBuilder, cell: Any, language: str, url: str) -> None:
    text, kind = _text(cell.get("source", cell.get("input"))), cell.get("cell_type")
    builder.item()
    if kind == "markdown":
        builder.append(parse_embedded(text, url))
    elif kind == "heading":
        builder.heading(min(max(cell.get("level", 1), 1), 6), text)
    elif text.strip():
        builder.add(markdown.fenced(without_data_urls(text), language if kind == "code" else ""))
    printed = ""
    for output in cell.get("outputs") or ():
        forms = output.get("data") or {_OLD_TYPES[name]: output[name] for name in _OLD_TYPES.keys() & output}
        if output.get("output_type") == "stream":
            printed += _text(output.get("text"))
            continue
        _write_printed(builder, printed)
        printed = ""
        if "ename" in output:
            lines = output.get("traceback") or ()
            summary = [] if lines and output["ename"] in lines[-1] else [f"{output['ename']}: {output.get('evalue')}"]
            _write_printed(builder, _text("\n".join([*lines, *summary])))
        else:
            _write_result(builder, forms, url)
    _write_printed(builder, printed)


def _write_result(builder: DocumentBuilder, forms: dict[str, Any], url: str) -> None:
    """In the one form that says most as text."""
    plain, html = _text(forms.get("text/plain")), _text(forms.get("text/html"))
    # An object with no text of its own prints as `<Figure size 640x480>`.
    says_nothing = not plain or (plain.startswith("<") and plain.endswith(">"))
    if written := _text(forms.get("text/markdown") or forms.get("text/latex")):
        rich = parse_embedded(written, url)
    else:
        rich = fragment_to_document(html, url) if html and (says_nothing or "<table" in html) else Document("")
    data = next((value for name, value in forms.items() if name == "application/json"), None)
    if rich.text:
        builder.add("Output:")
        builder.append(rich, below_level=3)
    elif says_nothing and any(name.startswith("image/") for name in forms):
        builder.add("Output: an image, which is left out.")
    else:
        _write_printed(builder, _text(json.dumps(data, ensure_ascii=False)) if says_nothing and data else plain)


def _write_printed(builder: DocumentBuilder, text: str) -> None:
    if (shown := without_data_urls(_OVERWRITTEN.sub("", _COLOUR.sub("", text))).strip("\r\n")).strip():
        builder.add(f"Output:\n\n{markdown.fenced(shown)}")


def _text(value: str | list[str] | None) -> str:
    return well_formed("".join(value or "")).replace("\r\n", "\n")
