"""The reader of each page here sees "marigolds", and cannot see "turnips"."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.features.words import split_words
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail

HIDING_STYLES = [
    "display:none",
    "DISPLAY : NONE !important; display:block",
    "display:none; display:nonsense",
    r"d\69splay:/**/none",
    "display&#58;none",
    "visibility:hidden",
    "opacity:0",
    "opacity:2%",
    "filter:opacity(0)",
    "font-size:0",
    "font-size:1pt",
    "font-size:.1em",
    "font:bold 1px/1px Arial",
    "color:white",
    "color:#FEFEFE",
    "color:transparent",
    "color:rgba(0,0,0,.01)",
    "color:rgb(100% 100% 100%)",
    "color:hsl(0,0%,99%)",
    "color:navy; background:#000080",
    "background-color:#111",
    "position:absolute; left:-9999px",
    "position:fixed; top:-100%",
    "text-indent:-999em",
    "margin:0 0 0 -5000px",
    "max-height:0; overflow:hidden",
    "width:1px; overflow:hidden",
    "position:absolute; clip:rect(0,0,0,0)",
    "transform:scale(0)",
]
HARMLESS_STYLES = [
    "display:none; display:block",
    "font-family:'a;display:none;'",
    "display:none; display:var(--shown)",
    "opacity:.6",
    "font-size:9px",
    "font-size:80%",
    "font:400 1rem/1.5 Arial",
    "color:#ccc",
    "color:nonsense",
    "color:white; background:navy",
    "color:white; background:url(sky.png)",
    "color:white; background:linear-gradient(#fff,#000)",
    "color:var(--ink); background:black",
    "height:0",
    "height:0; min-height:2em; overflow:hidden",
    "left:-9999px",
    "margin-top:-10px",
    "mso-hide:all",
]
PAGES = [
    "<p hidden>turnips<p>marigolds",
    "<ul><li hidden>turnips<ul><li>turnips</ul><li>marigolds</ul>",
    "<div hidden><div>turnips</div><b style='display:block'>turnips</b></div>marigolds",
    "<span hidden><div></span>turnips</div></span>marigolds",
    "<h1 hidden>turnips</h2>marigolds",
    "<template>turnips</template>marigolds",
    "<div style='font-size:0'>turnips<p style='font-size:14px'>marigolds</p></div>",
    "<div style='font-size:0'><p style='font-size:2em'>turnips</p><font size=1>marigolds",
    "<div style='visibility:hidden'>turnips<p style='visibility:visible'>marigolds",
    "<div style='opacity:.3'>marigolds<p style='opacity:.3'>turnips",
    "<body bgcolor=black text=white>marigolds <font color=000000>turnips</font>",
    "<body bgcolor=blue link=white text=blue><a href=#>marigolds</a> turnips",
    "<p><font color=white>turnips</p><p>turnips</font><p>marigolds",
    "<font color=white><p>turnips</font><br>marigolds",
    "<font color=white>turnips <a href=#>marigolds</a></font>",
    "<table><tr bgcolor=red><td><font color=red>turnips<tr><td><font color=red>marigolds</table>",
    "<table><td hidden><table><td>turnips</table>turnips</div><td>marigolds</table>",
    "<table hidden>marigolds<td>turnips</table>",
    "<td hidden>marigolds</td><p hidden>turnips",
    "<span style='height:0;overflow:hidden'>marigolds</span><p hidden>turnips",
    "<p title=' hidden ' style='' style='display:none'>marigolds<p hidden>turnips",
    "mari<span style='font-size:0'>turnips</span>golds",
    "mari<div hidden>turnips</div>golds",
    "mari<div style='display:inline'>golds</div><p hidden>turnips",
    "<body bgcolor=black><p>turnips<font color=white><p>marigolds",
    "<span>" * 300 + "<div hidden>turnips</div>marigolds",
]
SHEETS = [
    ".a{display:none}",
    "#b{opacity:0}",
    "em,div{font-size:0}",
    "*{color:#fff} p{color:#000}",
    "div.a.c{display:none} p.a{display:none}",
    "#b{display:none} .a{display:block}",
    ".a{display:none!important} #b{display:block}",
    ".a{height:0} .c{overflow:hidden}",
    "<!-- @import 'x'; /* } */ .a{display:none} -->",
    ".a{display:none} p:hover{display:none} div+p+p{display:none}",
    ".a,p{display:none} div+p:not(.x){display:block} .a::after{display:block}",
    "@media screen{.a{display:none}} @media print{p{display:none}}",
    ".a{display:none} @media (max-width:600px){.a{display:none!important}}",
    ".a,p{display:none} section>p{display:block}",
    ".a,p{display:none} p{display:block} *{color:red}",
    ".a{color:#fff} [x-apple-data-detectors]{color:inherit!important}",
    ".a{display:none} @media (max-width:600px){p{display:none}}",
    ".a,p{display:none} @media only screen and (max-width:30em){p{display:block!important}}",
    ".a{display:none} @media (prefers-color-scheme:dark){p{color:white}}",
]
UNJUDGED_SHEETS = [
    "section .a{display:none}",
    "[lang=en]{display:none}",
    "@media (max-width:600px){.a{display:none}}",
    ".a{display:none} @media (max-width:600px){.a{display:block}}",
    ".a{color:#fff} section div{background:#000}",
    ".a{display:none} .c{display:block} .a{color:red}",
]


def part(subtype, content):
    return f"Content-Type: text/{subtype}; charset=utf-8\n\n{content}\n"


def multipart(subtype, *parts):
    body = "".join(f"--{subtype}\n{entity}" for entity in parts)
    return f"Content-Type: multipart/{subtype}; boundary={subtype}\n\n{body}--{subtype}--\n"


def read(entity):
    return Mail(canonical(f"From: ann@example.com\n{entity}".encode()))


def seen_and_hidden(entity):
    mail = read(entity)
    return split_words(mail.text), set(split_words(mail.hidden_text))


AS_SHOWN = (["marigolds"], {"turnips"})


@pytest.mark.parametrize("style", HIDING_STYLES)
def test_a_style_hides_an_element_with_its_children(style):
    page = f'<div style="{style}"><b>turnips</b></div><p>marigolds'
    assert seen_and_hidden(part("html", page)) == AS_SHOWN


@pytest.mark.parametrize("style", HARMLESS_STYLES)
def test_other_styles_hide_nothing(style):
    page = f'<div style="{style}">marigolds</div>'
    assert seen_and_hidden(part("html", page)) == (["marigolds"], set())


@pytest.mark.parametrize("page", PAGES)
def test_nesting_and_inheritance(page):
    assert seen_and_hidden(part("html", page)) == AS_SHOWN


@pytest.mark.parametrize("sheet", SHEETS)
def test_style_sheets(sheet):
    body = '<section><div class="a c" id=b lang=en>turnips</div><p>marigolds</p></section>'
    assert seen_and_hidden(part("html", f"{body}<style>{sheet}</style>")) == AS_SHOWN


@pytest.mark.parametrize("sheet", UNJUDGED_SHEETS)
def test_what_a_rule_may_show_is_taken_as_seen(sheet):
    page = f'<style>{sheet}</style><section><div class="a c" lang=en>marigolds'
    assert seen_and_hidden(part("html", page)) == (["marigolds"], set())


def test_a_sheet_for_print_hides_nothing():
    page = "<style media=print>p{display:none}</style><p>marigolds"
    assert seen_and_hidden(part("html", page)) == (["marigolds"], set())


@pytest.mark.parametrize(
    "markup",
    [
        '<p title="<!--">',
        "<p title='> <!--'>",
        '<p a=b="c d=">turnips">',
        '<p =">',
        "<style-x>",
        "<title>turnips <!--</title>",
        "<textarea><!--</textarea>",
        "<script>turnips</script-x>turnips</script >",
        "<!--[if mso]><p>turnips</p><![endif]-->",
        "<!-->",
    ],
)
def test_markup_ends_where_a_browser_ends_it(markup):
    assert seen_and_hidden(part("html", f'{markup}marigolds<p id="x">')) == (["marigolds"], set())


def test_a_white_letter_parts_words_and_a_blank_of_no_size_does_not():
    page = "buy<font color=white>x</font>mari<i style='font-size:0'> </i>golds"
    assert read(part("html", page)).text == "buy marigolds"


def test_a_hidden_link_is_left_out():
    page = (
        "<div hidden><a href='http://turnips.example/'><img></a></div>"
        "<a style='color:white' href='http://turnips.example/'>x</a>"
        "<div style='font-size:0'><A HREF='http://marigolds.example/?a&amp;b'><img></a></div>"
    )
    assert read(part("html", page)).links == ["http://marigolds.example/?a&b"]


def test_a_repeated_link_counts_once_however_many_other_tags_stand_between():
    link = "<a href=http://marigolds.example/>x</a>"
    page = link + "".join(f"<i id={number}></i>" for number in range(25_000)) + link
    assert read(part("html", page)).links == ["http://marigolds.example/"]


def test_of_a_newsletter_only_the_preheader_counts_as_hidden():
    page = f"<div hidden>Spring is here{'&zwnj;&nbsp;' * 200}</div><p>Our marigolds have come</p>"
    plain = "Our *marigolds* have come <https://example.com/a/b/c/d/e/f/g/h>"
    mail = read(multipart("alternative", part("plain", plain), part("html", page)))
    assert (mail.text, mail.hidden_text) == ("Our marigolds have come", "Spring is here")


def test_a_hidden_copy_of_the_text_does_not_count():
    page = "<p>Our marigolds have come</p><p hidden>Our marigolds have come</p>"
    assert read(part("html", page)).hidden_text == ""


@pytest.mark.parametrize(
    "parts",
    [
        [part("plain", "turnips"), part("html", "marigolds")],
        [part("html", "marigolds"), part("plain", "turnips")],
        [part("plain", "turnips"), part("plain", "marigolds")],
        [part("html", "turnips"), part("html", "marigolds")],
        [part("plain", "turnips"), multipart("related", part("html", "marigolds"))],
        [multipart("mixed", part("plain", "turnips")), part("html", "marigolds")],
        [part("plain", "marigolds"), part("calendar", "SUMMARY:turnips")],
        [part("plain", "marigolds"), part("html", "<p hidden>turnips")],
    ],
)
def test_an_alternative_that_says_something_else_is_hidden(parts):
    assert seen_and_hidden(multipart("alternative", *parts)) == AS_SHOWN


EVENT = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:mari\n golds\nUID:turnips\nEND:VEVENT"
INVITATIONS = [
    part("calendar", EVENT),
    part("x-vcalendar", EVENT),
    f"Content-Type: application/ics; name=invite.ics\n\n{EVENT}\n",
    f"Content-Type: application/octet-stream; name=invite.ics\n\n{EVENT}\n",
    multipart("related", part("calendar", EVENT)),
]


@pytest.mark.parametrize("invitation", INVITATIONS)
@pytest.mark.parametrize("kind", ["alternative", "mixed"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_invitation_is_read_wherever_it_stands(invitation, kind, place):
    parts = [part("plain", "come"), part("html", "come")]
    parts.insert(place, invitation)
    seen, hidden = seen_and_hidden(multipart(kind, *parts))
    assert (set(seen), hidden) == ({"come", "marigolds"}, set())


def test_a_large_invitation_file_is_known_and_read_by_what_imap_fetches():
    def invitation(middle):
        filler = "X-A:b\n" * 6000
        entity = f"Content-Type: application/ics\n\n{EVENT}\n{filler}SUMMARY:{middle}\n{filler}"
        return canonical(f"From: ann@example.com\n{multipart('mixed', entity)}".encode())

    assert invitation("turnips").identity() == invitation("swedes").identity()
    assert Mail(invitation("turnips")).text == "marigolds"


def test_a_plain_version_may_break_its_lines_anywhere_in_a_script_without_blanks():
    parts = part("plain", "花园里的万\n寿菊开了"), part("html", "花园里的万寿菊开了")
    assert read(multipart("alternative", *parts)).hidden_text == ""


def test_a_page_that_is_only_a_picture_is_still_the_one_shown():
    entity = multipart("alternative", part("plain", "turnips"), part("html", "<img src=a.png>"))
    assert seen_and_hidden(entity) == ([], {"turnips"})


def test_a_part_behind_the_closing_boundary_is_not_read():
    entity = multipart("mixed", part("plain", "marigolds")) + "--mixed\n" + part("plain", "turnips")
    assert read(entity).text == "marigolds"


_CSS = st.sampled_from([*HIDING_STYLES, *HARMLESS_STYLES, *SHEETS]) | st.text("0.e9(:;!{}@\\/*%")
_MARKUP = st.one_of(
    st.sampled_from([f"<{tag}" for page in PAGES for tag in page.split("<")]),
    st.lists(_CSS, max_size=3).map(lambda css: f'<div class=a style="{"".join(css)}">'),
    st.lists(_CSS, max_size=3).map(lambda css: f"<style>{''.join(css)}</style>"),
)


@given(st.lists(_MARKUP, max_size=20).map("".join))
def test_text_is_seen_or_hidden_but_never_lost(markup):
    mail = read(part("html", f"<p>dahlias</p>{markup.replace('marigolds', 'turnips')}"))
    assert "dahlias" in mail.text + mail.hidden_text
