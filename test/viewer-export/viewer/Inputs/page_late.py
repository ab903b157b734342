"""However late an answer comes, the page ends up as if it had come at once."""

import contextlib
from unittest import mock

from page_facts import middle, sql
from viewing import Viewer, wait_for


@contextlib.contextmanager
def answers_held(browser):
    """Lets them go in the reverse order."""
    browser.evaluate("""window.held = [], window.plainFetch = fetch, window.fetch = async (url, options) => {
        const response = await plainFetch(url, options);
        if (fetch !== plainFetch) await new Promise((resolve) => held.unshift(resolve));
        return response;
    }, null""")
    with mock.patch.object(browser, "settle"):
        yield
    browser.evaluate("window.fetch = plainFetch, held.forEach((resolve) => resolve())")
    browser.settle()


def check_later_actions_stand(browser):
    sleep = sql("rung", "select * from calls where name = 'usleep' and rank = 0 order by duration desc")[0]
    with answers_held(browser):
        browser.click_at(*browser.point("t0.0", middle(sleep)))
        browser.press("Escape")
    assert not browser.texts("#selected-name")

    whole = browser.shown_range()
    with answers_held(browser):
        browser.click("#panel-overview tr", "MPI_Allreduce")
        browser.type("#search", "MPI_Send")
        browser.click("#zoom-fit")
    assert browser.text("#selected-name") == "MPI_Allreduce"
    assert browser.evaluate("document.querySelector('#search').value") == "MPI_Send"
    assert browser.text("#marked-count") == "15 events"
    assert browser.shown_range() == whole


def check_no_key_is_lost(browser, viewer):
    sends = sql("rung", "select event from calls where name = 'MPI_Send' order by start")
    browser.evaluate(f"location.href = '{viewer.url}#find=MPI_Send'")
    wait_for(lambda: not browser.texts("#selected-name"), "the URL to clear the selection")
    browser.expect(".line.current")
    with answers_held(browser):
        browser.press("n", "n", "n", "N")
    assert f"--stop-at {sends[1]['event']} " in browser.text("#details code")


def check_press_outlasts_drawing(browser):
    box = browser.box("#details .link", "main")
    place = (box["x"] + 5, box["y"] + box["height"] / 2)
    with answers_held(browser):
        browser.press("n")
        browser.mouse("mousePressed", *place, button="left", clickCount=1)
    browser.mouse("mouseReleased", *place, button="left", clickCount=1)
    browser.expect("#selected-name", "main")


def check_closed_views(browser):
    browser.evaluate("document.querySelector('#rows').scrollTop = 0")
    with answers_held(browser):
        browser.press("n")
        browser.click(".row.host")
        browser.press("2", "1")
    assert not browser.texts(".row.thread") and not browser.errors


def check_late_answers(browser):
    with Viewer("rung") as viewer:
        browser.open(f"{viewer.url}#tab=findings")
        browser.expect("#check-by-replay")  # findings that came later would move the overview's rows
        browser.click("#tab-overview")
        check_later_actions_stand(browser)
        check_no_key_is_lost(browser, viewer)
        check_press_outlasts_drawing(browser)
        check_closed_views(browser)
        browser.leave()


CHECKS = [check_late_answers]
