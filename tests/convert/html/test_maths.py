import pytest

from tests.convert.html.pages import text_of

ANNOTATED = '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">{}</annotation></semantics></math>'
INLINE = {
    "katex": f'<span class="katex"><span>{ANNOTATED.format("x^{2}")}</span><span class="katex-html">x2</span></span>',
    "mathjax 2": '<span class="MathJax_Preview">x2</span><span class="MathJax">x2</span>'
    '<script type="math/tex">x^{2}</script>',
    "mathjax 3 svg": '<mjx-container><svg><g data-mml-node="math"><g data-mml-node="msup"><g data-mml-node="mi">'
    '<use data-c="1D465"/></g><g data-mml-node="mn"><use data-c="32"/></g></g></g></svg></mjx-container>',
    "mathjax 3 html": '<mjx-container><mjx-math><mjx-msup><mjx-mi><mjx-c class="mjx-c1D465"></mjx-c></mjx-mi>'
    '<mjx-script><mjx-mn><mjx-c class="mjx-c32"></mjx-c></mjx-mn></mjx-script></mjx-msup></mjx-math></mjx-container>',
    "mediawiki": '<span class="mwe-math-element"><span style="display:none">'
    + ANNOTATED.format(r"{\displaystyle x^{2}}")
    + '</span><img alt="x" src="x.svg"></span>',
    "mathjax 2, no script": '<span class="MathJax" data-mathml="<math><msup><mi>x</mi><mn>2</mn></msup></math>">'
    "x2</span>",
    "quill": '<span class="ql-formula" data-value="x^{2}"></span>',
    "not yet drawn": r'<span class="math inline">\(x^{2}\)</span>',
    "wordpress image": '<img class="latex" src="/latex.php?latex=x%5E%7B2%7D&bg=fff" alt="x^{2}">',
    "image without alt": '<img src="/latex.php?latex=x%5E%7B2%7D&bg=fff">',
}


@pytest.mark.parametrize("family", INLINE)
def test_formulas_become_tex_once(family):
    assert text_of(f"<p>So {INLINE[family]} grows.") == "So $x^{2}$ grows."


def test_a_displayed_formula_stands_alone():
    assert (
        text_of('<p>So <script type="math/tex; mode=display">a\n=b</script> holds.') == "So\n\n$$\na\n=b\n$$\n\nholds."
    )


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<mfrac><mi>α</mi><msqrt><mn>2</mn></msqrt></mfrac>", r"\frac{\alpha}{\sqrt{2}}"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}{C}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", r"\sqrt[3]{x}"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>", r"\sum_{i}^{n}"),
        ("<mover><mi>v</mi><mo>→</mo></mover><mo>∈</mo><mi>ℝ</mi>", r"\vec{v} \in \mathbb{R}"),
        ("<mi>sin</mi><mfenced><mi>x</mi></mfenced><mtext>in %</mtext>", r"\sin (x) \text{in \%}"),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable>",
            r"\begin{matrix} 1 & 2 \end{matrix}",
        ),
    ],
)
def test_bare_mathml_is_translated(mathml, tex):
    assert text_of(f"<math>{mathml}</math>") == f"${tex}$"


def test_tex_in_plain_text_is_untouched():
    assert text_of(r"<p>\(a_1 * b_2\) and $$\frac{a}{b}$$") == r"\(a_1 * b_2\) and $$\frac{a}{b}$$"


def test_an_ordinary_image_is_no_formula():
    assert text_of('<img src="/formula-1/car.png?w=3" alt="A car">').startswith("![A car](")


def test_powers_and_indexes_do_not_run_into_their_base():
    assert text_of("10<sup>6</sup> H<sub>2</sub>O 2<sup>n+1</sup> 1<sup>st</sup>") == "10⁶ H₂O 2^(n+1) 1st"


def test_a_displayed_formula_with_commands_and_scripts_stays_displayed():
    assert text_of(r'<p>So <script type="math/tex; mode=display">\sum_i x^2</script>') == "So\n\n$$\n\\sum_i x^2\n$$"
