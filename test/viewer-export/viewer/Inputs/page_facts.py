"""What the page's tests compare it with."""

import json
import subprocess
from pathlib import Path


def sql(trace, query):
    return json.loads(subprocess.check_output(["partrace", "sql", "--json", trace, query]))


def line_of(name, marker):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}")]
    return number


def middle(call):
    return (call["start"] + call["end"]) // 2


def colour_at(browser, row, time):
    """The name of the theme's colour that the chart has around there, whatever line may cross it."""
    x, y = browser.point(row, time)
    return browser.evaluate(f"""(() => {{
        const canvas = document.querySelector("#lanes");
        const box = canvas.getBoundingClientRect();
        const {{ data }} = canvas.getContext("2d").getImageData({x} - box.x - 4, {y} + 3 - box.y, 9, 1);
        const hex = (at) => [...data.slice(at, at + 3)].map((part) => part.toString(16).padStart(2, "0")).join("");
        const colour = Array.from({{ length: 9 }}, (_, pixel) => "#" + hex(4 * pixel)).sort()[4];
        const style = getComputedStyle(document.documentElement);
        const names = ["running", "message", "collective", "lock", "waiting", "idle", "startup"];
        return names.find((name) => style.getPropertyValue("--" + name).trim() === colour) ?? colour;
    }})()""")


def attributes(browser, selector, name):
    return sorted(browser.evaluate(f"{browser.elements(selector)}.map((each) => each.getAttribute('{name}'))"))
