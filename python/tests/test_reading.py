import pandas as pd
import pytest

import gpfit

FIXED = {"kernel": "matern32(variance=4, length=3)", "noise_var": 0.25}


@pytest.mark.parametrize(
    ("file", "x", "y", "options", "evidence"),
    [
        ("no_header.dat", "t", "speed", {"names": ["t", "speed", "err", "arm"]}, -56.059683),
        ("listed_names.dat", ["e", "n"], "z", {"skip_lines": 6, "names": "e,n,z,w"}, -74.702421),
        ("detection_limit.csv", "visit", "nitrate", {"missing": ["ND<7", "ND<6.5"]}, -52.832631),
        ("latin1.csv", "hour", "water °C", {"encoding": "latin1"}, -49.541917),
        ("workbook.xlsx", "Day", "Level", {"sheet": "Levels"}, -54.666791),
    ],
)
def test_a_path_is_read_with_the_reading_keywords(testdata, file, x, y, options, evidence):
    path = testdata / "cases" / file
    model = gpfit.fit(path, x, y, **FIXED, **options)
    assert model.summary["log_evidence"] == pytest.approx(evidence, abs=1e-6)
    assert model.predict(str(path), **options).num_rows >= model.summary["rows"]


def test_a_fill_mark_in_a_frame_is_named_and_cleared(testdata):
    frame = pd.read_csv(testdata / "cases/fill_value.csv").astype({"level": "float32"})
    with pytest.warns(gpfit.GpfitWarning) as caught:
        gpfit.fit(frame, "week", "level", **FIXED)
    assert 'missing="level=-99.99"' in str(caught[0].message)
    assert gpfit.fit(frame, "week", "level", missing=-99.99, **FIXED).summary["rows"] == 116
