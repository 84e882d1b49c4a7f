"""Coming back to a run: by its name, for a decision, and beside another."""

from datetime import datetime

import numpy as np


def test_a_named_run_leads_to_decisions(varimp, tmp_path):
    heat, feed, noise = np.random.default_rng(0).uniform(0, 10, (3, 80)).round(1)
    cells = zip(range(80), heat, (30 - (heat - 6) ** 2 + feed + noise / 9).round(2), feed, strict=True)
    path = tmp_path / "lab.csv"
    path.write_text("\n".join(["id;[b]heat;yield;feed", *(";".join(map(str, row)) for row in cells)]).replace(".", ","))
    flags = path, "--target", "yield", "--methods", "verdict", "--workers", 1
    first = varimp("run", *flags, "--name", "june trial", "--json").json
    varimp("run", *flags, "--exclude", "feed")
    assert "june trial" in (listed := varimp("runs").out)
    assert "--exclude feed --methods verdict" in listed
    assert varimp("runs", "--json").json["runs"][1]["settings"] == {"methods": ["verdict"], "workers": 1}
    assert varimp("show", "june trial", "--json").json["id"] == first["id"]
    assert (
        f"{datetime.now().astimezone():%Y}"
        in varimp("export", "june trial", "--format", "markdown").out.splitlines()[2]
    )

    best = varimp("optimize", "june trial", "--maximize", "yield", "--json").json
    assert abs(best["at"]["[b]heat"] - 6) < 0.3
    assert "at the edge" in varimp("optimize", "june trial", "--maximize", "yield").out
    refused = varimp("optimize", "june trial", "--maximize", "yield", "--subject-to", "fed < 3", "--json")
    assert (refused.status, refused.json["error"]["kind"]) == (2, "usage")
    assert 'Did you mean "feed"' in refused.err

    header, *runs = varimp("suggest", "june trial", "--count", 3, "--maximize", "yield").out.splitlines()
    assert (header, [run.split(";")[::2] for run in runs]) == ("id;[b]heat;yield;feed", [["", ""]] * 3)
    assert "." not in "".join(runs)
    assert varimp("suggest", "june trial", "-o", path).status == 2

    assert "With the other drivers held, yield changes by +1.02" in " ".join(
        varimp("why", "june trial", "feed").out.split()
    )
    assert varimp("check", "june trial", path, "--json").json["rows"] == 80
    assert "No input has shifted overall." in varimp("check", "june trial", path).out
    kept = varimp("predict", "june trial", path, "--keep", "id", "--keep", "yield").out.splitlines()
    assert (kept[0], kept[2].split(",")[0]) == ("id,yield,prediction,outside", "1")

    compared = varimp("compare", "june trial", "last", "--json").json
    assert compared["settings"] == {"exclude": [[], ["feed"]]}
    assert [(each["role"], each["direction"]) for each in compared["drivers"].pop("feed")] == [
        ("driver", "rises"),
        (None, None),
    ]
    assert compared["drivers"] == {}
    assert "They differ on feed." in varimp("compare", "june trial", "last").out


def test_the_slope_along_a_date_is_for_a_day(varimp):
    varimp("run", "dryer", "--methods", "verdict", "--workers", 1)
    assert "for each day of time" in " ".join(varimp("why", "last", "time").out.split())
