"""The HTML report, in a real browser."""

import pytest
from helpers import SPAM, mail, output, program, run, write
from playwright.sync_api import sync_playwright

import spamnb

HOSTILE = mail(
    "<script>document.title='ran'</script> <img src=x.png onerror=alert(1)> casino garden "
    + '"><b>' * 5
    + "x" * 300,
    "</h3><iframe src=y.html> jackpot",
)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    executable = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=quiet)


def opened(browser, home, raw, *options, **context):
    path = write(home / "page.html", output("classify", "--format", "html", *options, stdin=raw))
    page, requests = browser.new_page(**context), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    return page


@pytest.mark.parametrize("options", [[], ["--all"], ["--alpha", 0, "--all"]])
def test_the_mail_stays_text_and_fits_a_phone(browser, home, model, options):
    run("train", "--spam", "-", stdin=HOSTILE)
    page = opened(browser, home, HOSTILE, *options, viewport={"width": 360, "height": 700})
    assert page.locator("script, img, iframe, b, a").count() == 0
    assert "<script>document.title='ran'</script>" in page.inner_text(".mail")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "nan" not in page.inner_html(".reasons")


def test_joiners_stay_and_direction_marks_are_shown(browser, home, model):
    page = opened(browser, home, b"", write(home / "\u202eevil.eml", mail("می\u200cخواهم")))
    assert "می\u200cخواهم" in page.inner_text(".mail")
    assert "\\u202eevil" in page.inner_text("header")


def test_the_two_sides_differ_without_colour(browser, home, model):
    page = opened(browser, home, SPAM + b"Garden")
    lines = [
        page.locator(".mail mark", has_text=word).first.evaluate(
            "mark => getComputedStyle(mark).borderBottomStyle"
        )
        for word in ("casino", "Garden")
    ]
    assert lines == ["solid", "dotted"]


def test_the_table_and_the_tints_are_the_reasons(browser, home, model):
    rows = spamnb.Classifier().reasons(SPAM)
    page = opened(browser, home, SPAM, viewport={"width": 360, "height": 700})
    names = page.locator("tbody th").all_inner_texts()[1:-1]
    assert len(names) == len(rows) and all(row.name in name for row, name in zip(rows, names))
    assert page.locator(".reasons").evaluate("box => box.scrollWidth <= box.clientWidth")

    weights = [row.log_likelihood["spam"] - row.log_likelihood["ham"] for row in rows]
    for row, weight in zip(rows[:5], weights):
        mark = page.locator(".mail mark", has_text=row.name).first
        tint = mark.evaluate("mark => mark.style.getPropertyValue('--tint')")
        assert float(tint) == pytest.approx(weight / weights[0], abs=0.01)


def test_it_says_when_text_was_hidden(browser, home, model):
    assert opened(browser, home, SPAM).locator(".hidden").count() == 0
    body = '<p>casino</p><p style="display:none">garden &lt;b&gt;compost</p>'
    page = opened(browser, home, mail(body, headers="Content-Type: text/html\n"))
    assert "hidden text" in page.inner_text(".hidden") and "garden" not in page.inner_text(".mail")
    page.click("summary")
    assert "garden <b>compost" in page.inner_text(".hidden")


def test_it_names_the_sender_and_the_date(browser, home, model):
    raw = b"From: =?utf-8?q?Zo=C3=AB?= <b>\nDate: 1 Jan 2026 10:00 +0000\n\ncasino"
    page = opened(browser, home, raw)
    assert page.locator("dd").all_inner_texts() == ["Zoë <b>", "1 Jan 2026 10:00 +0000", "stdin"]


def test_light_and_dark(browser, home, model):
    for scheme, is_dark in (("light", False), ("dark", True)):
        page = opened(browser, home, SPAM, color_scheme=scheme)
        paper, ink = (
            int(page.evaluate(f"getComputedStyle(document.body).{name}")[4:].split(",")[0])
            for name in ("backgroundColor", "color")
        )
        assert (paper < ink) == is_dark and abs(paper - ink) > 200
