from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.convert.html.pages import text_of

LINES = ["def area(r):", "    if r < 0:", "", "        return 42"]
SOURCE = "\n".join(LINES)


def each(template, between=""):
    return between.join(template.format(n=n, line=escape(line)) for n, line in enumerate(LINES, 1))


PLAIN, NUMBERS = escape(SOURCE), each("{n}", "\n")
FAMILIES = {
    "a span for each character": '<pre><code class="language-python">'
    + "".join(f"<span>{escape(char)}</span>" for char in SOURCE)
    + "</code></pre>",
    "prism": f'<div class="code-toolbar"><pre class="line-numbers language-python"><code>{PLAIN}'
    '<span class="line-numbers-rows"><span></span></span></code></pre><div class="toolbar">Python Copy</div></div>',
    "docusaurus": '<pre class="prism-code language-python"><code>'
    + each('<span class="token-line"><span>{line}</span><br></span>')
    + "</code></pre>",
    "highlight.js line numbers": '<pre><code class="hljs python"><table class="hljs-ln">'
    + each(
        '<tr><td class="hljs-ln-line hljs-ln-numbers">{n}</td><td class="hljs-ln-line hljs-ln-code">{line}</td></tr>'
    )
    + "</table></code></pre>",
    "sphinx": '<div class="highlight-python notranslate"><div class="highlight"><table class="highlighttable"><tr>'
    f'<td class="linenos"><div><pre>{NUMBERS}</pre></div></td><td class="code"><div><pre>{PLAIN}\n</pre></div></td>'
    "</tr></table></div></div>",
    "rouge": '<div class="language-python highlighter-rouge"><div class="highlight"><pre><code><table><tr>'
    f'<td class="rouge-gutter gl"><pre class="lineno">{NUMBERS}\n</pre></td>'
    f'<td class="rouge-code"><pre>{PLAIN}\n</pre></td></tr></table></code></pre></div></div>',
    "chroma table": f'<table class="lntable"><tr><td class="lntd"><pre><code>{NUMBERS}</code></pre></td>'
    f'<td class="lntd"><pre><code data-lang="python">{PLAIN}</code></pre></td></tr></table>',
    "chroma inline": '<pre><code data-lang="python">'
    + each('<span class="line"><span class="ln">{n}</span><span class="cl">{line}\n</span></span>')
    + "</code></pre>",
    "shiki": '<div class="language-python"><button class="copy"></button><span class="lang">python</span><pre><code>'
    + each('<span class="line">{line}</span>', "\n")
    + '</code></pre><div class="line-numbers-wrapper">1<br>2</div></div>',
    "lines without newlines": '<pre lang="python"><code>' + each("<span data-line>{line}</span>") + "</code></pre>",
    "codemirror 6": '<div class="cm-editor"><div class="cm-gutters">1 2</div><div class="cm-content" '
    'data-language="python">' + each('<div class="cm-line">{line}<br></div>') + "</div></div>",
    "codemirror 5": '<div class="CodeMirror" data-lang="python"><div class="CodeMirror-code">'
    + each('<div><div class="CodeMirror-gutter-wrapper">{n}</div><pre class="CodeMirror-line">{line}</pre></div>')
    + "</div></div>",
    "github blob": '<table data-tagsearch-lang="Python">'
    + each('<tr>\n <td class="blob-num" data-line-number="{n}"></td>\n <td class="blob-code">{line}</td></tr>', "\n")
    + "</table>",
    "github readme": f'<div class="highlight highlight-source-python"><pre>{PLAIN}</pre></div>',
    "syntaxhighlighter source": f'<pre class="brush: python; gutter: true">{PLAIN}</pre>',
    "syntaxhighlighter": '<div class="syntaxhighlighter python"><table><tr><td class="gutter">'
    + each('<div class="line number{n}">{n}</div>')
    + '</td><td class="code"><div class="container">'
    + each('<div class="line number{n}"><code>{line}</code></div>').replace("    ", "&nbsp;" * 4)
    + "</div></td></tr></table></div>",
    "utility classes": '<pre><code class="python">'
    + each('<span class="flex"><span class="w-8">{n}</span><span>{line}</span></span>')
    + "</code></pre>",
    "editor inside pre": '<pre><div><div>Python<button>Run</button></div><div class="cm-content">'
    + each("<span>{line}</span>", "<br>")
    + "</div></div></pre>",
    "prettify": '<pre class="prettyprint lang-python"><ol class="linenums">' + each("<li>{line}</li>") + "</ol></pre>",
    "code without pre": f'<div><code class="language-python" style="white-space: pre">{PLAIN}</code></div>',
    "header inside pre": "<pre><div><div>python</div><button>Copy</button></div><div>"
    f'<code class="language-python">{PLAIN}</code></div></pre>',
}


@pytest.mark.parametrize("family", FAMILIES)
def test_highlighters_give_the_exact_source(family):
    assert text_of(FAMILIES[family]) == f"```python\n{SOURCE}\n```"


def test_numbers_that_are_code_stay():
    markup = (
        '<pre class="line-numbers"><code><span class="hljs-number">1</span>\n<span class="line">2</span></code></pre>'
    )
    assert text_of(markup) == "```\n1\n2\n```"


def test_tokens_named_like_furniture_stay():
    assert text_of('<pre><span class="token copy">copy</span>(<span class="num">2</span>)</pre>') == "```\ncopy(2)\n```"


def test_code_in_a_list_is_indented_with_it():
    assert text_of("<ol><li><pre>a\n\n b</pre><li>Run:<pre>c</pre></ol>") == (
        "1. ```\n   a\n\n    b\n   ```\n\n2. Run:\n\n   ```\n   c\n   ```"
    )


def test_inline_code_is_verbatim():
    assert text_of("<p><code>&lt;!-- a_b --></code> and <code>`x`</code>") == "`<!-- a_b -->` and `` `x` ``"


def test_an_address_masked_by_cloudflare_is_restored():
    assert text_of('<pre>npm i <a data-cfemail="01604130">[email protected]</a></pre>') == "```\nnpm i a@1\n```"


@given(st.text("`~ \n\t<!->#*|ab\\", max_size=40))
def test_no_text_breaks_out_of_its_fence(middle):
    source = f"a{middle}b"
    fence, *lines, closing = text_of(f"<pre>{escape(source)}</pre>").split("\n")
    assert "\n".join(lines) == source
    assert fence == closing
    assert fence not in source
