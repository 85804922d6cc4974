import pytest

from portside.convert.html.fragment import fragment_to_document


@pytest.mark.parametrize("bar", ["¯", "‾", "―", "_", "–", "−", "ˉ", "\u0305", "\u0332"])
@pytest.mark.parametrize("side", ["over", "under"])
def test_a_line_is_on_its_own_side_whatever_draws_it(side, bar):
    mathml = f"<math><m{side}><mrow><mi>A</mi><mi>B</mi></mrow><mo>{bar}</mo></m{side}></math>"
    assert fragment_to_document(f"<p>So {mathml}</p>").text == f"So $\\{side}line{{A B}}$"


@pytest.mark.parametrize(("notation", "command"), [("top", "overline"), ("updiagonalstrike", "cancel")])
def test_an_enclosure_is_kept(notation, command):
    mathml = f'<math><menclose notation="{notation}"><mi>z</mi></menclose></math>'
    assert fragment_to_document(f"<p>So {mathml}</p>").text == f"So $\\{command}{{z}}$"
