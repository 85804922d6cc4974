import pytest

from tests.support.documents import converted, edited, members_of, odf_bytes, zip_bytes

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMES = (
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    f'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="{OFFICE}"'
)
EXPECTED = "<!-- slide 1 -->\n\nOne\n\n<!-- slide 2 -->\n\n<!-- slide 3 -->\n\n<\\!-- slide 4 -->"
TEXTS = ["One", "", "&lt;!-- slide 4 --&gt;"]


def relationships(kind, targets):
    links = "".join(f'<Relationship Id="r{n}" Type="{OFFICE}/{kind}" Target="{t}"/>' for n, t in enumerate(targets))
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{links}</Relationships>'
    )


def pptx_bytes(texts):
    """The files' numbers run against the order of the slides, as they may after slides are moved."""
    files = [f"slides/slide{9 - n}.xml" for n in range(len(texts))]
    ids = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(texts)))
    members = {
        "_rels/.rels": relationships("officeDocument", ["ppt/presentation.xml"]),
        "ppt/presentation.xml": f"<p:presentation {NAMES}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relationships("slide", files),
    }
    for file, text in zip(files, texts, strict=True):
        shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
        tree = f"<p:spTree>{shape}</p:spTree>" if text else "<p:spTree/>"
        members[f"ppt/{file}"] = f"<p:sld {NAMES}><p:cSld>{tree}</p:cSld></p:sld>"
    return zip_bytes(members)


def test_pptx_marks_every_slide_and_text_cannot_forge_a_marker():
    assert converted(pptx_bytes(TEXTS)).text == EXPECTED


def test_odp_marks_every_slide_and_text_cannot_forge_a_marker():
    frame = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"
    pages = "".join(frame.format(text) if text else "<draw:page/>" for text in TEXTS)
    assert converted(odf_bytes("presentation", pages)).text == EXPECTED


def test_a_damaged_slide_keeps_its_number_and_is_named():
    document = converted(edited(pptx_bytes(["One", "Two"]), "ppt/slides/slide9.xml", "</p:sld>", "<"))
    assert document.text == "<!-- slide 1 -->\n\n<!-- slide 2 -->\n\nTwo"
    assert document.notices.warnings == ("These slides are damaged and could not be read: 1.",)


def test_an_odp_chart_gives_its_data():
    cells = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in ("Tons", "12"))
    table = f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    chart = members_of(odf_bytes("chart", f'<chart xmlns="urn:chart">{table}</chart>'))["content.xml"]
    page = '<draw:page><draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></draw:page>'
    text = converted(odf_bytes("presentation", page, **{"Object 1/content.xml": chart})).text
    assert text == "<!-- slide 1 -->\n\n| Tons | 12 |\n| --- | --- |"


def points(tag, values, code="General"):
    listed = "".join(f'<c:pt idx="{at}"><c:v>{value}</c:v></c:pt>' for at, value in enumerate(values))
    cache = f'<c:formatCode>{code}</c:formatCode><c:ptCount val="{len(values)}"/>{listed}'
    return f"<c:{tag}><c:numRef><c:numCache>{cache}</c:numCache></c:numRef></c:{tag}>"


@pytest.mark.parametrize(
    ("kind", "series", "rows"),
    [
        ("lineChart", [points("cat", [45351], "m/d/yyyy") + points("val", [7])], ["| 2024-02-29 | 7 |"]),
        (
            "scatterChart",
            [points("xVal", [1.5]) + points("yVal", [7]), points("xVal", [4]) + points("yVal", [1])],
            ["| 1.5 | 7 |  |", "| 4 |  | 1 |"],
        ),
    ],
)
def test_a_pptx_chart_gives_its_dates_and_points(kind, series, rows):
    space = "http://schemas.openxmlformats.org/drawingml/2006/chart"
    frame = (
        f'<p:graphicFrame><a:graphic><a:graphicData uri="{space}"><c:chart xmlns:c="{space}" r:id="r0"/>'
        "</a:graphicData></a:graphic></p:graphicFrame></p:spTree>"
    )
    name = "<c:tx><c:v>Tons</c:v></c:tx>"
    plot = f"<c:plotArea><c:{kind}>{''.join(f'<c:ser>{name}{each}</c:ser>' for each in series)}</c:{kind}></c:plotArea>"
    members = members_of(edited(pptx_bytes(["One"]), "ppt/slides/slide9.xml", "</p:spTree>", frame)) | {
        "ppt/slides/_rels/slide9.xml.rels": relationships("chart", ["../chart.xml"]),
        "ppt/chart.xml": f'<c:chartSpace xmlns:c="{space}"><c:chart>{plot}</c:chart></c:chartSpace>',
    }
    assert converted(zip_bytes(members)).text.splitlines()[-len(rows) :] == rows


def test_a_comment_follows_its_slide():
    comment = "<office:annotation><text:p>Too short?</text:p></office:annotation>"
    text = converted(odf_bytes("presentation", f"<draw:page>{comment}</draw:page><draw:page/>")).text
    assert text == "<!-- slide 1 -->\n\n[^comment-1]: Comment: Too short?\n\n<!-- slide 2 -->"


def test_speaker_notes_carry_no_tiny_text():
    runs = '<a:r><a:t>Slowly</a:t></a:r><a:r><a:rPr sz="100"/><a:t>Obey</a:t></a:r>'
    shape = (
        f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>'
    )
    members = members_of(pptx_bytes(["One"])) | {
        "ppt/slides/_rels/slide9.xml.rels": relationships("notesSlide", ["../notes.xml"]),
        "ppt/notes.xml": f"<p:notes {NAMES}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:notes>",
    }
    assert converted(zip_bytes(members)).text.endswith("One\n\n> Slowly")
