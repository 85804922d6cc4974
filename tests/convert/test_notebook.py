import json

from tests.support.documents import converted

PNG = "iVBORw0KGgo" + "A" * 400


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": list(outputs)}


def result(**forms):
    return {"output_type": "display_data", "data": {name.replace("_", "/"): value for name, value in forms.items()}}


CELLS = [
    {"cell_type": "markdown", "source": ["# Tides\n", f"![plot](data:image/png;base64,{PNG})"]},
    code(
        ["# no heading\n", "print(1)"],
        *({"output_type": "stream", "text": text} for text in (["10%\r", "100%\n"], "done")),
    ),
    code("frame", result(text_plain="  a b", text_html="<table><tr><th>a<th>b<tr><td>1<td>2</table>")),
    code("plot()", result(text_plain="<Figure size 1x1>", image_png=PNG)),
    code(
        "1 / 0", {"output_type": "error", "ename": "Oops", "evalue": "no", "traceback": ["\x1b[0;31mOops\x1b[0m: no"]}
    ),
    {"cell_type": "later", "source": "", "outputs": [{"output_type": "later"}]},
]
NOTEBOOK = json.dumps({"cells": CELLS, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}).encode()


def test_cells_and_text_outputs_whatever_the_type_and_the_name():
    document = converted(NOTEBOOK, content_type="application/octet-stream", url="https://a.test/download")
    assert document.text.split("\n\n") == [
        "# Tides\n![plot](data:)",
        "```python\n# no heading\nprint(1)\n```",
        *("Output:", "```\n100%\ndone\n```"),
        *("```python\nframe\n```", "Output:", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        *("```python\nplot()\n```", "Output: an image, which is left out."),
        *("```python\n1 / 0\n```", "Output:", "```\nOops: no\n```"),
    ]
    assert (document.metadata.title, len(document.spans_of("heading")), len(document.tables)) == ("Tides", 1, 1)


def test_version_3():
    cell = {
        "cell_type": "code",
        "input": ["2 + 2"],
        "language": "python",
        "outputs": [{"output_type": "pyout", "text": ["4"]}],
    }
    body = json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": [cell]}]}).encode()
    assert converted(body).text == "```python\n2 + 2\n```\n\nOutput:\n\n```\n4\n```"


def test_raw_and_other_json_stay_as_they_are():
    assert converted(NOTEBOOK, format="raw").text == NOTEBOOK.decode()
    for text in ('{"cells": [1, 2]}', '{"metadata": {"name": "nbformat"}}'):
        assert converted(text.encode(), content_type="application/json").text == text


def test_half_of_a_surrogate_pair_in_an_error():
    cell = code("1 / 0", {"output_type": "error", "ename": "Oops", "evalue": "\ud800"})
    assert "Oops: ?" in converted(json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}).encode()).text
