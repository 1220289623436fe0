import json

import pytest

from daylong.formats.annotations import read_rttm


def extend(recipe, name, text):
    (recipe.folder / f"{name}.toml").write_text(f'extends = "tiny.toml"\n{text}')


def test_a_regime_learns_and_ends_with_its_scores_and_report(recipe):
    status, out, err = recipe.run("--stage", 11)
    assert status == 0, err
    assert "1-speaker DER" in out
    assert "Stage 10" not in err
    assert (recipe.folder / "exp/tiny/report.html").stat().st_size
    summary = json.loads((recipe.folder / "exp/tiny/demo_test/der/summary.json").read_text())
    assert summary["der"] < summary["baseline_der"] - 10


def test_a_regime_may_reuse_a_model_and_shares_the_features(recipe):
    extend(recipe, "reuse", f'model = "{recipe.model}"')
    status, _, err = recipe.run("--stop-stage=10", regime="reuse")
    assert status == 0, err
    assert "train" not in "".join(line for line in err.splitlines() if line.startswith("=="))
    assert not (recipe.folder / "exp/reuse/ubm").exists()
    assert len(list(recipe.folder.glob("exp/shared/demo_test/**/feats.scp"))) == 1
    ours, theirs = (recipe.folder / "exp" / n / "demo_test/turns/rttm" for n in ("reuse", "tiny"))
    assert read_rttm(ours) == read_rttm(theirs) != {}


def test_a_development_set_whitens_and_tunes_the_model(recipe):
    extend(
        recipe,
        "tuned",
        'corpora.dev = { prepare = "demo", options = { part = "dev", families = 2, clips = 2 } }\n'
        'roles = { dev = "dev", augment = [] }\nplda.whitening = "dev"\nahc.threshold = "tuned"\n',
    )
    status, _, err = recipe.run("--stop-stage", 10, regime="tuned")
    assert status == 0, err
    tuned = json.loads((recipe.folder / "exp/tuned/threshold/tuning.json").read_text())
    model = json.loads((recipe.folder / "exp/tuned/model/model.json").read_text())
    assert model["defaults"]["ahc"]["threshold"] == tuned["threshold"]


@pytest.mark.parametrize(
    ("options", "regime", "message"),
    [
        (["--stag", 3], "", "unknown option --stag"),
        (["--stage"], "", "--stage needs a value"),
        (["--stage", "three"], "", "--stage takes a whole number"),
        (["--install", "no"], "", "--install takes true or false"),
        (["3"], "", "unexpected argument 3"),
        ([], "ubm.component = 4", "did you mean 'components'"),
        ([], "roles = { train = [], augment = [] }", "nothing to train on"),
        ([], 'ahc.threshold = "tuned"', "set roles.dev"),
    ],
)
def test_mistakes_get_one_line(recipe, options, regime, message):
    extend(recipe, "mistaken", regime)
    status, _, err = recipe.run(*options, regime="mistaken")
    assert status != 0
    [line] = err.splitlines()
    assert message in line
