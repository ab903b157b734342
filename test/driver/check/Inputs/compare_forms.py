"""Requires that a check's JSON and SARIF tell the same findings, in the fields that their readers need."""

import json
import sys
from pathlib import Path

report, sarif = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
(run,) = sarif["runs"]
assert sarif["version"] == "2.1.0"
assert report["findings"]
for finding, result in zip(report["findings"], run["results"], strict=True):
    first = finding["locations"][0]
    physical = result["locations"][0]["physicalLocation"]
    assert finding["kind"] == result["ruleId"] == run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"]
    assert finding["severity"] == result["level"]
    assert result["message"]["text"].startswith(finding["message"])
    assert first["line"] == physical["region"]["startLine"]
    assert Path(first["file"]).name == Path(physical["artifactLocation"]["uri"]).name
    assert f"--stop-at {first['event']} " in result["properties"]["replay"]
notified = [each["associatedRule"]["id"] for each in run["invocations"][0]["toolExecutionNotifications"]]
assert notified == [each["check"] for each in report["skipped"]]
assert "data-race" in notified
assert "data-race" not in report["checked"]
