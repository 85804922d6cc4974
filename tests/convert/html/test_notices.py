import pytest

from tests.support.documents import converted

STORY = (
    "<h1>Tides</h1>" + "<p>The tide comes in twice a day, and the harbour master writes down how high it stood.</p>" * 3
)


def page(markup, scope="page"):
    return converted(f"<!doctype html>{markup}".encode(), scope=scope, url="https://a.test/story")


def comments(count, form='<div class="x9"><b>Ada</b><p>Remark {}</p></div>'):
    return "".join(form.format(number) for number in range(count))


@pytest.mark.parametrize(
    "label",
    [
        "<h2>73 Comments</h2>",
        "<a href='#comments'>Replies (73)</a>",
        "<p>By Bo · <span><b>73</b> comments</span></p>",
        "<shreddit-post comment-count='73'>A post</shreddit-post>",
        '<script type="application/ld+json">{"commentCount": 73}</script>',
        "<div>73条评论</div>",
    ],
)
def test_a_stated_count_of_comments_is_checked(label):
    [warning] = page(STORY + label + comments(4)).notices.warnings
    assert "73 comments" in warning
    assert not page(STORY + label + comments(60)).notices.warnings


@pytest.mark.parametrize(
    "other",
    [
        "<p>The council got 73 comments from the public.</p>",
        "<a href='/other#comments'>73 comments</a>",
        "<p><span>73 comments</span></p><p><span>12 comments</span></p>",
        "<h2>12 comments</h2>" + comments(12, "<p>Remark {}</p>"),
    ],
)
def test_other_counts_are_no_cause_for_a_warning(other):
    assert not page(STORY + other).notices.warnings


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("vertical-align: super; font-size: 70%", "10³"),
        ("position: relative; top: -0.5em", "10³"),
        ("vertical-align:sub", "10₃"),
        ("position: relative; margin-top: -0.5em", "103"),
    ],
)
def test_a_figure_that_a_style_raises(style, text):
    assert page(f"<style>p .e {{ {style} }}</style><p>10<span class=e>3</span> t").text == f"{text} t"
    assert page(f'<p>10<span style="{style}">3</span> t').text == f"{text} t"


def test_a_later_redirect_is_named():
    wait = '<meta http-equiv="refresh" content="{}"><p>Please wait a moment.</p>'
    assert "https://a.test/now" in page(wait.format("5; url=/now")).notices.uncertainty[0]
    assert not page(wait.format("1800; url=/logout")).notices.uncertainty
