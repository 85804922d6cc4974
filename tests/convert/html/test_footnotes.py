import pytest

from portside.convert.html.page import finish, prepare
from portside.convert.input import ConvertInput
from tests.convert.html.pages import text_of

STYLES = {
    "pandoc": '<p>Claim<a href="#fn1" id="r"><sup>1</sup></a></p>'
    '<ol><li id="fn1"><p>Proof.<a href="#r" class="footnote-back">↩︎</a></p></li></ol>',
    "mediawiki": '<p>Claim<sup id="cite_ref-1"><a href="#cite_note-1"><span>[</span>1<span>]</span></a></sup></p><ol>'
    '<li id="cite_note-1"><span class="mw-cite-backlink"><a href="#cite_ref-1">^</a></span> <span>Proof.</span></ol>',
    "sphinx": '<p>Claim<a class="footnote-reference" href="#f" id="r">[1]</a></p><aside id="f"><span class="label">'
    '<span>[</span><a role="doc-backlink" href="#r">1</a><span>]</span></span><p>Proof.</p></aside>',
    "definition list": '<p>Claim<a class="footnote-reference" href="#f">1</a></p><dl><dt id="f">1<dd>Proof.</dl>',
    "table": '<p>Claim<a href="#f">[1]</a></p><table id="f"><tr><td><a href="#r">[1]</a><td>Proof.</table>',
    "substack": '<p>Claim<a class="footnote-anchor" href="#footnote-1" id="r">1</a></p>'
    '<div><a id="footnote-1" href="#r">1</a><div><p>Proof.</p></div></div>',
    "tufte": '<p>Claim<label for="s" class="sidenote-number"></label><input id="s" type="checkbox">'
    '<span class="sidenote">Proof.</span></p>',
    "brackets": '<p>Claim<span>[<a href="#f1n">1</a>]</span></p><p>[<a name="f1n">1</a>] Proof.</p>',
    "latexml": '<p>Claim<span class="ltx_note"><sup>1</sup><span><sup>1</sup><span>1</span>Proof.</span></span></p>',
    "by id": '<p>Claim<sup>1</sup></p><div id="footnote-1"><a href="javascript:;">1</a>. Proof.</div>',
    "plain": "<p>Claim<sup>[1]</sup><p>[1] Proof.",
    "unlinked": "<p>Claim<sup>1</sup></p><h2>Notes</h2><ol><li>Proof.</ol>",
}


@pytest.mark.parametrize("style", STYLES)
def test_styles_of_footnote(style):
    assert text_of(STYLES[style]).replace("## Notes\n\n", "") == "Claim[^1]\n\n[^1]: Proof."


def test_a_note_cited_twice_is_written_once_with_all_its_paragraphs():
    markup = '<p>A<sup><a href="#n">1</a></sup> B<sup><a href="#n">1</a></sup><ol><li id="n"><p>One<p>Two</ol>'
    assert text_of(markup) == "A[^1] B[^1]\n\n[^1]: One\n\n    Two"


def test_a_power_is_not_taken_for_a_reference():
    assert (
        text_of("<p>9 m<sup>2</sup> of land<sup>2</sup><p><sup>2</sup> Roughly.")
        == "9 m² of land[^2]\n\n[^2]: Roughly."
    )


def test_a_pruned_note_returns_if_its_reference_was_kept():
    page = prepare(ConvertInput(STYLES["pandoc"].encode()))
    page.body.remove("ol")
    assert finish(page).text == "Claim[^1]\n\n[^1]: Proof."
