import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from browsing import chromium, visit

from daylong.algorithms.ivector.plda import Plda, Whitening
from daylong.algorithms.report_settings import ReportSettings
from daylong.algorithms.score_settings import ScoreSettings
from daylong.config import Config, Corpus, Roles
from daylong.errors import InputError
from daylong.formats.annotations import write_rttm, write_uem
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir, Recording, new_segment
from daylong.formats.models.parts import PLDA, save_parts
from daylong.runner.jobs import make_jobs
from daylong.stages.common.der import score_turns
from daylong.stages.common.report import make_report
from daylong.stages.ivector.ahc import cluster_ahc
from daylong.stages.ivector.pair_scores import score_pairs
from daylong.stages.ivector.rttm import make_rttm
from daylong.study.runs import read_metadata
from daylong.turns import Turn

DIM = 12
ODD_FAMILY = "<script>alert(1)</script> $a_b$"
LONG_NAME = "ami_switchboard_paidologos_augmented"
CONFIG = Config(
    corpora={"test": Corpus(prepare="demo")},
    roles=Roles(test=("test",)),
    report=ReportSettings(thresholds=("calibrated", -100.0), sweep=4),
)


def make_corpus(folder, count=24):
    """Clips of one to four speakers in four families, with turns of a second. Clip 0 is silent."""
    rng = np.random.default_rng(0)
    names = np.array(["FA1", "KCHI", "MA1", "UC1"])
    refs = {"0000": []}
    for number in range(1, count):
        present = rng.permutation(names)[: rng.integers(1, 5)]
        speakers = [*present, *[present[0]] * 8, *rng.choice(present, 12)]
        refs[f"{number:04d}"] = [Turn(2 * i + 1, 2 * i + 2, str(s)) for i, s in enumerate(speakers)]
    DataDir({name: Recording("absent.wav", 50.0) for name in refs}).write(folder)
    write_rttm(folder / "ref.rttm", refs)
    write_uem(folder / "ref.uem", {name: [(0, 0.5), (1, 50)] for name in refs})
    families = ["a", "b", "c", ODD_FAMILY]
    rows = (
        f"{n},{families[int(n) % 4]},{int(n) % 4 * 7},{rng.choice(['random', 'talk'])}\n"
        for n in refs
    )
    (folder / "clips.csv").write_text("recording,family,age_months,sampling\n" + "".join(rows))
    return refs


def run_regime(root, name, refs, noise, threshold="calibrated"):
    """Run stages 8 to 11 on vectors that scatter by `noise` around each speaker's own."""
    rng, out, jobs = np.random.default_rng(1), root / "exp" / name / "test", make_jobs()
    data, vectors = DataDir.read(root / "data/test"), {}
    for recording, turns in refs.items():
        voices = {turn.speaker: rng.normal(size=DIM) for turn in turns}
        for turn in turns:
            data.segments.append(new_segment(recording, turn.start, turn.end))
            vector = voices[turn.speaker] + noise * rng.normal(size=DIM)
            vectors[data.segments[-1].utterance] = vector.astype(np.float32)
    ark = out / "vectors/vectors.ark"
    ark.parent.mkdir(parents=True)
    data.tables["vectors.scp"] = write_archive(ark, vectors.items(), ark)
    data.tables["utt2parent"] = {key: key for key in vectors}
    data.write(out / "vectors")
    zero, eye = np.zeros(DIM), np.eye(DIM)
    (out.parent / "plda").mkdir()
    save_parts(out.parent / "plda" / PLDA, Whitening(zero, eye), Plda(zero, eye / 2, eye / 2))
    scoring = replace(CONFIG.pair_scores, target_energy=1.0)
    score_pairs(out / "vectors", out.parent / "plda", out / "scores", scoring, jobs)
    cluster_ahc(out / "scores", out / "labels", replace(CONFIG.ahc, threshold=threshold), jobs)
    make_rttm(out / "labels", out / "turns")
    score_turns(root / "data/test", out / "turns", out / "der", CONFIG.score)


def rescore(root, source, name, **settings):
    """Make a regime that, like the packaged model, has turns but no PLDA scores."""
    out = root / "exp" / name / "test"
    (out / "turns").mkdir(parents=True)
    shutil.copy(root / "exp" / source / "test/turns/rttm", out / "turns")
    score_turns(root / "data/test", out / "turns", out / "der", ScoreSettings(**settings))


def report(root, regime, **settings):
    config = replace(CONFIG, report=replace(CONFIG.report, **settings))
    return make_report(root / "data", root / "exp" / regime, config)


def table(root, regime, name):
    with (root / "exp" / regime / "report/test" / f"{name}.csv").open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    refs = make_corpus(root / "data/test")
    run_regime(root, "sharp", refs, noise=0.1)
    run_regime(root, "deaf", refs, noise=30)
    run_regime(root, LONG_NAME, refs, noise=1, threshold=0.5)
    rescore(root, "sharp", "lenient", collar=0.25)
    rescore(root, "sharp", "named", by_name=True)
    findings = {"deaf": report(root, "deaf")}
    findings["sharp"] = report(
        root, "sharp", compare=("deaf", "sharp", "unrun", "lenient", "named")
    )
    findings[LONG_NAME] = report(root, LONG_NAME, compare=("sharp", "deaf"))
    return root, findings


def test_the_results_agree_with_stage_11(study):
    root, _ = study
    results = {row["system"]: row for row in table(root, "sharp", "results")}
    assert len(results) == 5
    summary = json.loads((root / "exp/deaf/test/der/summary.json").read_text())
    for system, prefix in (
        ("deaf at calibrated", ""),
        ("one speaker", "baseline_"),
        ("deaf at -100.0", "baseline_"),
    ):
        for rate in ("der", "jer"):
            found = float(results[system][rate]), float(results[system][f"pooled_{rate}"])
            wanted = summary["mean_over_clips"][prefix + rate], summary[prefix + rate]
            assert found == pytest.approx(wanted, abs=1e-3)


def test_a_real_gain_is_significant_and_no_collapse(study):
    root, findings = study
    assert re.search("Lowest DER: sharp at calibrated.* The gain is significant", findings["sharp"])
    assert "collaps" not in findings["sharp"]
    (row,) = table(root, "sharp", "compare_regimes")
    assert (row["first"], row["second"], row["significant"]) == ("deaf", "sharp", "True")
    assert 0 < float(row["low"]) < float(row["difference"]) < float(row["high"])


def test_a_win_by_collapsing_is_called_so(study):
    assert "deaf at -100.0 wins by collapsing speakers" in study[1]["deaf"]
    assert "just one in 23 of 23 clips" in study[1]["deaf"]
    assert "No system beats calling everyone one speaker" in study[1]["deaf"]


def test_regimes_that_cannot_be_compared_are_named(study):
    assert "unrun is left out: it has no scores on test" in study[1]["sharp"]
    assert "lenient is left out: its collar is 0.25 s, not 0 s" in study[1]["sharp"]
    assert "named is left out: named was scored by the speakers' names" in study[1]["sharp"]


def test_the_conditions_of_scoring_are_stated(study):
    root, findings = study
    assert "Scored with no collar" in findings["deaf"]
    assert "baseline is given the reference speech" in findings["deaf"]
    assert "Clips without reference speech: 1." in findings["deaf"]
    lenient = report(root, "lenient")
    assert "a collar of 0.25 s on each side" in lenient
    assert "lenient has no histogram of scores" in lenient


def test_a_regimes_own_threshold_is_compared(study):
    own = f"{LONG_NAME} at 0.5"
    pairs = {(r["first"], r["second"]) for r in table(study[0], LONG_NAME, "compare_configured")}
    assert {("sharp at calibrated", own), ("deaf at calibrated", own)} < pairs


def test_one_family_is_never_called_significant(tmp_path):
    data, out = tmp_path / "data/test", tmp_path / "exp/perfect/test"
    refs = make_corpus(data, 10)
    write_rttm(out / "turns/rttm", refs)
    (data / "clips.csv").write_text("recording,family\n" + "".join(f"{n},a\n" for n in refs))
    score_turns(data, out / "turns", out / "der", CONFIG.score)
    assert "One family is too few to test the gain." in report(tmp_path, "perfect")
    (row,) = table(tmp_path, "perfect", "compare_baseline")
    assert (float(row["p_clips"]) < 0.05, row["significant"]) == (True, "False")


def test_a_kind_of_sampling_is_never_guessed(tmp_path):
    path, clips = tmp_path / "clips.csv", pd.Index([*"abcd"])
    path.write_text("recording,sampling\na,Random\nb,periodic\nc,High volubility\nd,\n")
    metadata, notes = read_metadata(path, clips)
    assert (metadata.selected.fillna(-1).tolist(), notes) == ([0, 0, 1, -1], [])
    path.write_text("recording,sampling\na,aleatorio\nb,selected\n")
    metadata, (note,) = read_metadata(path, clips)
    assert metadata.selected.isna().all()
    assert "does not know aleatorio" in note


def test_the_corpus_is_described(study):
    values = {row["statistic"]: float(row["value"]) for row in table(study[0], "deaf", "corpus")}
    assert values["Clips with speech"] == 23
    assert values["Clips without speech, in the pooled DER only"] == values["Mean turn, s"] == 1
    assert (values["Families"], values["Overlap, % of the speech"]) == (4, 0)


def test_the_page_is_whole_by_itself(study, tmp_path):
    folder = study[0] / "exp/deaf"
    shutil.copy(folder / "report.html", tmp_path)
    with chromium() as browser, visit(browser, tmp_path / "report.html") as page:
        shown = page.evaluate(
            "[...document.images].map(i => i.naturalWidth && i.closest('figure').dataset.figure)"
        )
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
        text = page.inner_text("body")
    assert shown == [
        "results",
        "histogram",
        "sweep",
        "speaker_counts",
        "timeline",
        "der_by_speakers",
    ]
    assert {folder / link for link in links} == set((folder / "report/test").iterdir())
    assert "“Child's age (months)” was dropped: it is collinear with family" in text
    assert "Regression of clip DER without family" in text
    assert "$a_b$" in (folder / "report/test/der_by_speakers.svg").read_text()


def test_long_names_fit_on_paper_and_figures_in_a_narrow_window(study):
    overflowing = """[document.documentElement, ...document.querySelectorAll(selector)]
        .filter(box => box.scrollWidth > box.clientWidth + 1).length"""
    with (
        chromium() as browser,
        visit(browser, study[0] / "exp" / LONG_NAME / "report.html") as page,
    ):
        page.set_viewport_size({"width": 375, "height": 700})
        page.reload()
        assert page.evaluate(f"selector => {overflowing}", "figure") == 0
        assert min(page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")) > 0.9
        page.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("[data-table=compare_systems]").is_visible()
        assert page.evaluate(f"selector => {overflowing}", ".scroll") == 0


def test_a_regime_without_thresholds_is_compared_with_each_system(study):
    root = study[0]
    rescore(root, "sharp", "plain")
    report(root, "plain", compare=("deaf",))
    pairs = {(row["first"], row["second"]) for row in table(root, "plain", "compare_systems")}
    assert {("deaf at calibrated", "plain"), ("deaf at -100.0", "plain")} < pairs
    assert len(table(root, "plain", "compare_thresholds")) == 1


def test_an_unchanged_report_is_not_redone_and_a_deleted_page_returns(study):
    root, findings = study
    made = (root / "exp/deaf/report/test/results.csv").stat().st_mtime_ns
    (root / "exp/deaf/report.html").unlink()
    assert report(root, "deaf") == findings["deaf"]
    assert (root / "exp/deaf/report/test/results.csv").stat().st_mtime_ns == made
    assert (root / "exp/deaf/report.html").exists()


@pytest.mark.parametrize(
    ("clips", "notes", "tables"),
    [
        (1, ["No clip has any speech"], ["corpus"]),
        (3, ["No family is given for any clip", "2 clips are too few"], ["results", "corpus"]),
    ],
)
def test_with_too_little_the_rest_is_still_made(tmp_path, clips, notes, tables):
    data, out = tmp_path / "data/test", tmp_path / "exp/other/test"
    write_rttm(out / "turns/rttm", make_corpus(data, clips))
    (data / "clips.csv").unlink()
    score_turns(data, out / "turns", out / "der", CONFIG.score)
    findings = report(tmp_path, "other")
    assert all(note in findings for note in notes)
    assert all(table(tmp_path, "other", name) for name in tables)


def test_a_report_before_scoring_says_what_to_run(tmp_path):
    with pytest.raises(InputError, match="run stage 11 first"):
        report(tmp_path, "new")
