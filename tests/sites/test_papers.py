import pytest

from tests.sites.conftest import PLAIN
from tests.support.documents import pdf_bytes

ARXIV = "https://export.arxiv.org/api/query"
NCBI = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi"
JATS = """<pmc-articleset><article xmlns:m="http://www.w3.org/1998/Math/MathML">
<front><article-meta><title-group>
<article-title>CO<sub>2</sub> at sea</article-title></title-group><abstract><p>Short.</p></abstract>
</article-meta></front>{}
<back><ref-list><title>References</title><ref><label>1</label><element-citation><person-group>
<name><surname>Ada</surname><given-names>B</given-names></name></person-group>
<source>Tides</source><year>2020</year></element-citation></ref></ref-list>
</back></article></pmc-articleset>"""
BODY = """<body><sec><title>Methods</title><sec><title>Buoys</title><p>In 2019<sup><xref ref-type="bibr">1</xref></sup>,
10<sup>3</sup> of <inline-formula><alternatives><tex-math>y</tex-math><m:math><m:msup><m:mi>x</m:mi>
<m:mn>2</m:mn></m:msup>
</m:math></alternatives></inline-formula>.</p>
<table-wrap><label>Table 1</label><caption><p>Depths</p></caption>
<table><thead><tr><th>Buoy</th><th>Depth</th></tr></thead>
<tbody><tr>
<td>A</td><td>5</td></tr></tbody></table>
</table-wrap></sec></sec></body>"""


async def test_arxiv_gives_the_abstract_or_the_paper(sites):
    url = "https://arxiv.org/abs/1605.08386"
    sites.recorded(f"{ARXIV}?id_list=1605.08386", "arxiv/one.xml", "application/atom+xml")
    entry = await sites.fetch(url)
    assert (entry["engine"], entry["title"]) == ("arxiv", "Heat-bath random walks with Markov bases")
    assert "Graphs on lattice points" in entry["content"] and "(https://arxiv.org/pdf/1605.08386v1)" in entry["content"]

    sites.serve("https://arxiv.org/pdf/1605.08386", pdf_bytes("The mixing time is short."), "application/pdf")
    assert "mixing time is short" in (await sites.fetch(url, query="mixing time"))["content"]
    paper = '<h2>Proof</h2><p>The mixing time is <math alttext="n^{2}"><mi>n</mi></math>.</p>'
    sites.serve("https://arxiv.org/html/1605.08386", paper, "text/html")
    assert "$n^{2}$" in (await sites.fetch(url, section="Proof", fresh=True))["content"]
    assert "mixing time is short" in (await sites.fetch(url, pages="1"))["content"]
    assert (await sites.fetch(url))["content"] == entry["content"]


@pytest.mark.parametrize(
    ("asked", "sent", "name", "engine"),
    [
        ("astro-ph.CO/0601001", "astro-ph/0601001", "old-style-id", "arxiv"),
        ("0000.0000", "0000.0000", "unknown-id", "direct"),
    ],
)
async def test_arxiv_ids(sites, asked, sent, name, engine):
    sites.recorded(f"{ARXIV}?id_list={sent}", f"arxiv/{name}.xml", "application/atom+xml")
    sites.serve(f"https://arxiv.org/abs/{asked}", PLAIN, "text/html")
    assert (await sites.fetch(f"https://arxiv.org/abs/{asked}"))["engine"] == engine


async def test_pubmed_and_pmc(sites):
    for number, part in ((1, "has no abstract"), (4, "**OBJECTIVE:**"), (6, "$"), (7, "DOI 10.")):
        sites.recorded(f"{NCBI}?db=pubmed&id={number}", f"pubmed/pubmed{number}.xml", "text/xml")
        entry = await sites.fetch(f"https://pubmed.ncbi.nlm.nih.gov/{number}/")
        assert entry["engine"] == "pubmed" and entry["title"] and entry["author"] and part in entry["content"]
    sites.recorded(f"{NCBI}?db=pmc&id=1", "pubmed/efetch_pmc.xml", "text/xml")
    entry = await sites.fetch("https://pmc.ncbi.nlm.nih.gov/articles/PMC1/")
    assert entry["published"] == "2021-09-13" and "corrected to −15.1%" in entry["content"]

    sites.serve(f"{NCBI}?db=pmc&id=2", JATS.format(BODY), "text/xml")
    entry = await sites.fetch("https://pmc.ncbi.nlm.nih.gov/articles/PMC2/")
    parts = (
        "# CO₂ at sea",
        "## Methods\n\n### Buoys",
        "In 2019[1], 10³ of $x^{2}$.",
        "| A | 5 |",
        "1 Ada B. Tides. 2020",
    )
    assert [part for part in parts if part not in entry["content"]] == [] and not entry["warnings"]
    rows = await sites.call("fetch_data", url="https://pmc.ncbi.nlm.nih.gov/articles/PMC2/", fields=["Depth"])
    assert rows["tables"][0]["rows"] == [["5"]]
    sites.serve(f"{NCBI}?db=pmc&id=3", JATS.format(""), "text/xml")
    assert "only the abstract" in (await sites.fetch("https://pmc.ncbi.nlm.nih.gov/articles/PMC3"))["warnings"][0]
    sites.serve(f"{NCBI}?db=pmc&id=4", {"error": "API rate limit exceeded"})
    assert "quota" in (await sites.fetch("https://pmc.ncbi.nlm.nih.gov/articles/PMC4"))["warnings"][0]
