import html
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipo_connectors.telegram.cutting import cut


@pytest.mark.parametrize(
    ("mode", "text", "expected"),
    [
        (None, "abc😀d", "abc"),
        (None, "<b>abcdef", "<b>a"),
        ("HTML", '<a href="https://x.test/long">abcd</a>', None),
        ("HTML", "<b>ab<i>c&amp;e</i><u>f</u></b>g", "<b>ab<i>c&amp;</i></b>"),
        ("HTML", "abc&#128512;", "abc"),
        ("HTML", "<b>abcd<i>e</i></b>", "<b>abcd</b>"),
        ("MarkdownV2", r"*a\.b\.*", None),
        ("MarkdownV2", r"*a\.b\.\.c*", r"*a\.b\.*"),
        ("MarkdownV2", r"[abcdef](https://x.test/\)_) *g*", r"[abcd](https://x.test/\)_)"),
        ("MarkdownV2", "__a _bcde_ f__", "__a _bc_**__"),
        ("MarkdownV2", "```py\na*\\`_bcd```", "```py\na*\\`_```"),
        ("MarkdownV2", "||a`bcde`||", "||a`bcd`||"),
        ("MarkdownV2", ">ab\n>cd", ">ab\n>c"),
        ("MarkdownV2", "**>a||\n*bcd*", "**>a||\n*bc*"),
        ("Markdown", r"a\_b\_c", r"a\_b\_"),
        ("Markdown", "*a_bcde* f", "*a_bc*"),
        ("Markdown", "[abcdef](https://x.test)", "[abcd](https://x.test)"),
        ("Markdown", "```py\nabcdef```", "```py\nabcd```"),
        ("Markdown", "abcd_e_", "abcd"),
    ],
)
def test_only_what_is_seen_counts_and_what_is_open_is_closed(mode, text, expected):
    assert cut(text, 4, mode) == (expected or text)


_MARKUP = st.recursive(
    st.text("ab<&😀", max_size=4).map(html.escape),
    lambda inner: st.lists(inner).map("".join) | inner.map("<b>{}</b>".format),
    max_leaves=10,
)


@given(_MARKUP, st.integers(2, 12))
def test_cut_html_parses_to_the_longest_beginning_that_fits(markup, limit):
    def seen(text):
        return "".join(ElementTree.fromstring(f"<p>{text}</p>").itertext())

    expected = seen(markup).encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
    assert seen(cut(markup, limit, "HTML")) == expected


@given(
    st.text("a_*`[]()\\|>!\n<&;/", max_size=30), st.sampled_from(["HTML", "Markdown", "MarkdownV2"])
)
def test_broken_markup_is_left_for_telegram_to_refuse(text, mode):
    assert len(cut(text, 3, mode)) <= 2 * len(text)
