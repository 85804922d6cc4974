import pytest

from tests.convert.html.pages import convert

ARTICLE = "<h1>Tides</h1><p>The moon pulls the sea, and the sea follows it round the earth twice a day.</p>"
PARAGRAPHS = [
    f"Paragraph {number} tells how the harbour was dredged and what it cost the town." for number in range(10)
]
STORY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


@pytest.mark.parametrize(
    "style",
    [
        "display:none",
        "DISPLAY : None !important",
        "visibility:hidden",
        "font-size:0",
        "font-size:0.0px",
        "position:absolute;left:-9999px",
        "text-indent:-999em",
        "opacity:0",
        "height:0;overflow:hidden",
        "position:absolute;clip:rect(0,0,0,0)",
        "color:transparent",
        "color:#fff;background:#fff",
    ],
)
@pytest.mark.parametrize(
    "form", ['<p style="{}">HIDDEN-MARK</p>', '<style>p.x{{{}}}</style><p class="x">HIDDEN-MARK</p>']
)
def test_hidden_text_is_removed_and_counted(style, form):
    document = convert(ARTICLE + form.format(style) + "<!-- HIDDEN-MARK -->")
    assert "HIDDEN-MARK" not in document.text
    assert document.notices.warnings == ("Removed 11 characters of hidden text.",)


@pytest.mark.parametrize(
    "markup",
    [
        "<div hidden>HIDDEN-MARK</div>",
        "<template>HIDDEN-MARK</template>",
        "<noscript>HIDDEN-MARK</noscript>",
        '<pre>ls<span style="font-size:0">HIDDEN-MARK</span></pre>',
        '<div class="faq-answer" hidden>Yes.<span style="display:none">HIDDEN-MARK</span></div>',
        f'<div style="display:none">{STORY}HIDDEN-MARK</div>',
    ],
)
def test_other_ways_to_hide(markup):
    assert "HIDDEN-MARK" not in convert(ARTICLE + markup).text


def test_invisible_characters_go_but_joiners_and_flags_stay():
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    assert convert(f"a\u200bb\U000e0048\U000e0049 می\u200cشود {scotland}").text == f"ab می\u200cشود {scotland}"


@pytest.mark.parametrize(
    "markup",
    [
        '<button aria-controls="a">Why?</button><p>x</p><div id="a" style="display:none">KEPT</div>',
        '<h3><button>Why</button></h3><div style="display:none">KEPT</div>',
        '<div role="tabpanel" hidden><pre>KEPT</pre></div>',
        '<style>.pane{display:none}</style><div class="pane active">x</div><div class="pane">KEPT</div>',
        "<details><summary>Why</summary>KEPT</details>",
        '<div hidden="until-found">KEPT</div>',
        '<style>@media print{.a{display:none}} @media (max-width:600px){.a{display:none}}</style><p class="a">KEPT',
        r'<style>.h{display:none} @media(min-width:768px){.md\:block{display:block}}</style><p class="h md:block">KEPT',
        '<style>.a{display:none}</style><p class="a" style="display:block">KEPT',
        '<div style="font-size:0"><span class="column">KEPT</span></div>',
        '<div style="opacity:0;transform:translateY(20px)">KEPT</div>',
    ],
)
def test_what_a_click_or_a_wide_screen_shows_is_kept(markup):
    document = convert(f'{ARTICLE}<p style="display:none">HIDDEN-MARK</p>{markup}')
    assert "KEPT" in document.text
    assert "HIDDEN-MARK" not in document.text


def test_a_page_that_is_mostly_hidden_says_so():
    assert "hidden" in convert(f"{ARTICLE * 4}<div hidden>{STORY * 4}</div>").notices.uncertainty[0]


def test_each_tab_is_named():
    tabs = '<button role="tab">pip</button><button role="tab">uv</button>'
    panels = '<div role="tabpanel">One</div><div role="tabpanel" hidden>Two</div>'
    assert convert(tabs + panels).text == "**pip**\n\nOne\n\n**uv**\n\nTwo"


def test_a_streamed_segment_replaces_its_fallback():
    shell = '<body><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p>'
    document = convert(f'{shell}<div hidden id="S:0">{STORY}</div><script>$RC("B:0","S:0")</script>')
    assert document.text == "\n\n".join([*PARAGRAPHS, "End"])


def test_content_that_a_script_reveals_is_kept():
    script = '<script>document.getElementById("late").hidden = false</script>'
    assert PARAGRAPHS[9] in convert(f'<p>Harbour news</p><div hidden id="late">{STORY}</div>{script}').text


@pytest.mark.parametrize(("seen", "is_kept"), [("", True), ("<h1>Harbour news</h1>", False)])
def test_a_cloak_over_the_pages_only_title_is_lifted_however_long_the_menus_are(seen, is_kept):
    cloaked = f'<div style="display:none"><h1>Rope</h1><p>{"Twelve strands of hemp. " * 50}</p></div>'
    assert ("hemp" in convert(f"<nav>{STORY * 3}</nav>{seen}{cloaked}").text) == is_kept


def test_content_that_an_unknown_script_may_reveal_is_a_shell():
    assert (
        convert(f'<p>Harbour news</p><div hidden>{STORY}</div><script src="app.js"></script>').notices.obstacle
        == "shell"
    )


@pytest.mark.parametrize(
    "holder", ["<noscript>{}</noscript>", '<div><template shadowrootmode="open">{}</template></div>']
)
def test_content_outside_the_ordinary_tree_is_kept(holder):
    assert PARAGRAPHS[9] in convert(f"<body><p>Forum</p>{holder.format(STORY)}").text
