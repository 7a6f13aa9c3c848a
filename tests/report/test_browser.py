"""Reports in Chromium: no errors, no network, and an animation that follows the physics."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from browser import Browser

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "data" / "studies").glob("*.yaml"))
MARKUP = "</title></script></pre><script>document.title='x'</script><img src=x> \"'&amp; --> ]]> %s é"

DROP = """tippe: 1
model:
  dimensions: 2
  gravity: [0, -10]
  bodies:
    ball: {mass: 2, inertia: 1, position: [0, 1.35], shapes: {skin: {type: circle, radius: 0.1}}}
    floor: {fixed: true, shapes: {top: {type: line, normal: [0, 1]}}}
  contacts: {hit: {between: [ball, floor]}}
analysis: {type: timestep, duration: 1, step: 2 ms, scheme: moreau}
outputs: {y: {final: ball.y}}
"""
DROP_IN_SPACE = (
    DROP.replace("ons: 2", "ons: 3").replace("[0, ", "[0, 0, ").replace("circle", "sphere").replace("line", "plane")
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("there is no chromium")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def show(tippe, browser, name="out"):
    tippe.call("report", f"{name}.h5")
    browser.open(tippe.folder / f"{name}.html")


def show_replay(tippe, browser):
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "row.h5", exits=(0, 3))
    show(tippe, browser, "row")


def scrub(browser, frame):
    browser.evaluate(f"scrub.value = {frame}; scrub.dispatchEvent(new Event('input'))")


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_load_and_fit_the_page(tippe, browser, name):
    samples = [] if "method: table" in (tippe.root / f"data/studies/{name}.yaml").read_text() else ["--samples", 8]
    tippe.example(name, *samples, exits=(0, 3))
    fits = "document.documentElement.scrollWidth <= innerWidth && document.querySelectorAll('nav a').length > 1"
    show(tippe, browser)
    assert browser.evaluate(fits)
    show_replay(tippe, browser)
    assert browser.evaluate(fits)


def test_a_ball_falls_to_scale_and_rests_on_an_upright_force(tippe, browser):
    tippe.run(DROP)
    show_replay(tippe, browser)
    start = browser.box("circle.solid")
    for frame in (100, 200, 400):
        scrub(browser, frame)
        time = frame * 0.002
        assert browser.evaluate("clock.textContent") == f"t = {time:.4f} s"
        fall = (browser.box("circle.solid")["y"] - start["y"]) * 0.2 / start["height"]
        assert fall == pytest.approx(min(5 * time**2, 1.25), abs=0.01)
        assert (browser.box(".arrows")["height"] > 0) == (time > 0.5)
    ball, arrow = browser.box("circle.solid"), browser.box(".arrows")
    assert arrow["bottom"] == pytest.approx(ball["bottom"], abs=2)
    assert arrow["left"] + arrow["right"] == pytest.approx(ball["left"] + ball["right"], abs=1)


def test_play_pause_and_scrub_with_the_mouse(tippe, browser):
    tippe.run(DROP)
    show_replay(tippe, browser)
    later = "new Promise(done => setTimeout(() => done(Number(scrub.value)), 100))"
    browser.press("#play")
    assert any(browser.evaluate(later) > 0 for _ in range(100))
    browser.press("#play")
    assert browser.evaluate(later) == browser.evaluate(later)
    assert browser.evaluate("play.textContent") == "Play"
    cursor = browser.box(".cursor")["x"]
    browser.press("#scrub", across=0.9)
    assert browser.evaluate(later) == pytest.approx(450, abs=10)
    assert browser.box(".cursor")["x"] > cursor


def test_a_spatial_scene_turns_when_dragged(tippe, browser):
    tippe.run(DROP_IN_SPACE)
    show_replay(tippe, browser)
    scrub(browser, 400)
    floor, ball = browser.box(".bulk"), browser.box("circle.solid")
    browser.press(".scene", drag=60)
    assert browser.box(".bulk") != floor
    # The ball is on the vertical that the camera goes round.
    assert browser.box("circle.solid") == pytest.approx(ball, abs=0.1)


def test_a_box_hides_the_one_that_it_stands_on(tippe, browser):
    """The lower box's centre is the nearer to the viewer."""
    bodies = {
        name: {"mass": 1, "inertia": 1, "position": at, "shapes": {"block": {"type": "box", "size": [1, 1, 0.2]}}}
        for name, at in [("upper", [0, 0.4, 0.2]), ("lower", [0, 0, 0])]
    }
    model, analysis = {"dimensions": 3, "bodies": bodies}, {"type": "penalty", "duration": 0}
    tippe.run({"tippe": 1, "model": model, "analysis": analysis, "outputs": {"z": {"final": "upper.z"}}})
    show(tippe, browser)
    painted = browser.evaluate("[...document.querySelectorAll('.items title')].map(title => title.textContent)")
    assert painted[:2] == ["lower.block", "upper.block"]


def test_one_contact_among_many_bodies_shows_each_force(tippe, browser):
    """Two balls at rest on a floor that is listed once: their weights are 1 to 4, and the sum lies under neither."""
    balls = {
        f"ball{k}": {
            "mass": mass,
            "inertia": 1,
            "position": [k, 0.1 - (10 * mass / 1e6) ** (2 / 3)],
            "shapes": {"skin": {"type": "circle", "radius": 0.1}},
        }
        for k, mass in enumerate([1, 4])
    }
    floor = {"fixed": True, "shapes": {"top": {"type": "line", "normal": [0, 1]}}}
    contact = {"between": ["ball*", "floor"], "stiffness": 1e6, "damping": 1}
    model = {"dimensions": 2, "gravity": [0, -10], "bodies": {**balls, "floor": floor}, "contacts": {"c": contact}}
    analysis = {"type": "penalty", "duration": 0.01}
    tippe.run({"tippe": 1, "model": model, "analysis": analysis, "outputs": {"f": {"final": "c.force"}}})
    show_replay(tippe, browser)
    _, _, *loads = browser.evaluate("JSON.parse(document.getElementById('frames').textContent).at(-1)")
    assert np.allclose(sorted(load[:3] for load in loads), [[0, 0.25, 0], [0, 1, 0]], atol=2e-3)
    assert "up to 40 N" in browser.evaluate("document.body.innerText")


def test_text_stays_text(tippe, browser):
    title = MARKUP.replace("'", "''")
    text = f"# {MARKUP}\ntitle: '{title}'\n{DROP}"
    tippe.run(text)
    name = "<b onclick=x>it's $(a) \"&.h5"
    (tippe.folder / "out.h5").rename(tippe.folder / name)
    tippe.call("replay", name, "--sample", 0, "-o", "row.h5")
    for file in (name, "row.h5"):
        tippe.call("report", file, "-o", "page.html")
        browser.open(tippe.folder / "page.html")
        assert browser.evaluate("[document.title, document.querySelector('h1').textContent]") == [MARKUP] * 2
        assert browser.evaluate("document.querySelector('pre').textContent").startswith(text)
        assert browser.evaluate("document.querySelector('footer code').textContent") == file
        assert browser.evaluate("document.querySelectorAll('img, b, script:not([type])').length") == 1
