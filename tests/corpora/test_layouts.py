"""Each preparer, on a miniature of its corpus's layout."""

import numpy as np
import pytest
import soundfile

from daylong.config import Corpus
from daylong.corpora import PREPARERS
from daylong.errors import InputError
from daylong.formats.kaldi.datadir_checks import validate
from daylong.formats.kaldi.side_files import read_columns
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_data

PHONE = "0D1AD73E-4C5E-45F3-85C4-9A3CB71E8856"


@pytest.fixture
def prepare(tmp_path, caplog):
    """Make the files (audio, unless a text is given), prepare them, and return the directory."""

    def run(name, audio, texts=None, **options):
        source, out = tmp_path / "my corpus", tmp_path / "out"
        for file in (*audio, *(texts or {})):
            (source / file).parent.mkdir(parents=True, exist_ok=True)
        for file, text in (texts or {}).items():
            (source / file).write_text(text, "utf-8")
        for file in audio:
            coding = {"format": "NIST", "subtype": "ULAW"} if file.lower().endswith("sph") else {}
            soundfile.write(source / file, np.tile([0.25, -0.5], (24000, 1)), 8000, **coding)
        prepare_data(Corpus(prepare=name, source=source, options=options), out, make_jobs())
        data = validate(out)
        assert "Kaldi's scripts need" not in caplog.text
        return data

    return run


@pytest.fixture
def speakers(tmp_path):
    def read():
        rows = read_columns(tmp_path / "out/speakers.csv", "speaker")
        return {name: (row["sex"], row["age"]) for name, row in rows.items()}

    return read


def utterances(data):
    return [segment.utterance for segment in data.segments]


def test_librispeech(prepare, speakers):
    audio = [
        "LibriSpeech/train-clean-100/19/198/19-198-0000.flac",
        "LibriSpeech/train-clean-100/19/198/._19-198-0000.flac",
        "LibriSpeech/train-clean-100/196/7/196-7-0001.flac",
        "LibriSpeech/dev-clean/84/1/84-1-0000.flac",
    ]
    table = ";ID |SEX| SUBSET |MINUTES| NAME\n19 | F | x | 25.19 | A\n196 | M | x | 25 | |B|C\n"
    texts = {"LibriSpeech/SPEAKERS.TXT": table}
    data = prepare("librispeech", audio, texts)
    assert utterances(data) == ["ls0019-198-0000", "ls0196-7-0001"]
    assert speakers() == {"ls0019": ("f", ""), "ls0196": ("m", "")}
    with pytest.raises(InputError, match=r"holds no dev-other/\*/\*/\*.flac"):
        prepare("librispeech", [], parts=["dev-clean", "dev-other"])


def nite(body):
    return f'<nite:root xmlns:nite="http://nite.sourceforge.net/">{body}</nite:root>'


def test_ami(prepare, speakers, tmp_path, caplog):
    people = (
        '<speaker nxt_agent="A" global_name="MEE006"/><speaker nxt_agent="B" global_name="FEE005"/>'
    )
    names = ["ES2002a", "ES2002b", "ES2004a"]
    index = "".join(f'<meeting observation="{name}">{people}</meeting>' for name in names)
    texts = {"manual/corpusResources/meetings.xml": nite(index)}
    for name in names:
        for agent, start, end in [("A", 0.5, 1.5), ("B", 1.0, 9.0)]:
            segment = f'<segment transcriber_start="{start}" transcriber_end="{end}"/>'
            texts[f"manual/segments/{name}.{agent}.segments.xml"] = nite(segment)
    audio = [f"amicorpus/{name}/audio/{name}.Mix-Headset.wav" for name in names[::2]]
    data = prepare("ami", audio, texts)
    assert [segment[1:] for segment in data.segments] == [
        ("ES2002a", 1.5, 3.0, "FEE005"),
        ("ES2002a", 0.5, 1.0, "MEE006"),
    ]
    assert "no audio: ES2002b" in caplog.text
    assert speakers() == {"FEE005": ("f", ""), "MEE006": ("m", "")}
    assert list(prepare("ami", [], part="test").recordings) == ["ES2004a"]
    assert (tmp_path / "out/ref.uem").read_text() == "ES2004a 1 0.000 3.000\n"


def test_switchboard_cellular(prepare, speakers):
    rows = [
        "40001,5001,5002,F,M,INDOORS,OUTDOORS",
        "40002,5002,5003,M,M,INDOORS,INDOORS",
        "40003,5001,5003,F,M,VEHICLE,INDOORS",
        "40019,5001,5002,F,M,INDOORS,INDOORS",
    ]
    audio = [f"disc_1/data/sw_{row[:5]}.sph" for row in rows]
    data = prepare("switchboard_cellular", audio, {"disc_1/doc/swb_callstats.tbl": "\n".join(rows)})
    assert utterances(data) == ["swc5001-40001A", "swc5002-40001B"]
    assert speakers() == {"swc5001": ("f", ""), "swc5002": ("m", "")}
    for recording, level in zip(data.recordings.values(), [0.25, -0.5], strict=True):
        with recording.open() as side:
            assert side.read(1, 2) == pytest.approx(level, abs=0.02)

    placeless = {"disc_1/doc/swb_callstats.tbl": "\n".join(row[:19] for row in rows)}
    with pytest.raises(InputError, match="does not say where"):
        prepare("switchboard_cellular", [], placeless)
    assert len(prepare("switchboard_cellular", [], calls="women").segments) == 4
    assert len(prepare("switchboard_cellular", [], calls="all").segments) == 6


def chat(media, age):
    return (
        f"@Begin\n@Participants:\tCHI Target_Child, INV Investigator\n"
        f"@ID:\teng|PaidoEnglish|CHI|{age}|female|||Target_Child|||\n@Media:\t{media}, audio\n"
        "*INV:\tsay cake . \x150_600\x15\n*CHI:\tcake . \x151000_1800\x15\n*CHI:\tkey .\n@End\n"
    )


def test_paidologos(prepare, speakers, caplog):
    texts = {
        "PaidoEnglish/2a/e2at01.cha": chat("e2at01", "2;03.10").replace("Target_", ""),
        "PaidoEnglish/4a/e4at01.cha": chat("e4at01", "4;").replace("\x15", ""),
        "PaidoEnglish/3a/e3at01.cha": chat("e3at01", "3;01."),
        "PaidoEnglish/adults/e9at01.cha": chat("e9at01", "21;"),
    }
    data = prepare(
        "paidologos", ["media/2a/e2at01.mp3", "media/e9at01.mp3", "0wav/e2at01.wav"], texts
    )
    assert [segment[1:] for segment in data.segments] == [("paido_e2at01", 1, 1.8, "paido_e2at01")]
    assert data.recordings["paido_e2at01"].audio.endswith(".wav")
    assert speakers() == {"paido_e2at01": ("f", "2")}
    assert "no audio: e3at01, e4at01" in caplog.text


def test_musan(prepare):
    audio = [f"musan/music/fma/music-fma-000{index}.wav" for index in (0, 1)]
    audio += ["musan/noise/free-sound/noise-free-sound-0000.wav"]
    texts = {"musan/music/fma/ANNOTATIONS": "music-fma-0000 pop Y a\nmusic-fma-0001 jazz,pop N b\n"}
    assert utterances(prepare("musan", audio, texts)) == ["musan-noise-free-sound-0000"]
    assert utterances(prepare("musan", [], part="music")) == ["musan-music-fma-0001"]


def test_rirs_noises(prepare):
    audio = [
        "simulated_rirs/smallroom/Room001/Room001-00001.wav",
        "simulated_rirs/largeroom/Room001/Room001-00001.wav",
        "real_rirs_isotropic_noises/air_type1_air_binaural_booth_0_1.wav",
        "real_rirs_isotropic_noises/RVB2014_type1_noise_largeroom1_1.wav",
        "pointsource_noises/noise-free-sound-0000.wav",
    ]
    data = prepare("rirs_noises", [f"RIRS_NOISES/{file}" for file in audio])
    assert [recording.channel for recording in data.recordings.values()] == [0, 0]
    real = prepare("rirs_noises", [], part="real")
    assert utterances(real) == ["rirs-air_type1_air_binaural_booth_0_1"]
    assert len(prepare("rirs_noises", [], part="noise").segments) == 2


def test_speechocean(prepare, speakers, tmp_path):
    texts = {
        "train/wav.scp": "000010011\tWAVE/SPEAKER0001/000010011.WAV\n",
        "train/utt2spk": "000010011 0001\n",
        "train/spk2gender": "0001\tm\n",
        "train/spk2age": "0001\t6\n",
    }
    data = prepare("speechocean", ["WAVE/SPEAKER0001/000010011.WAV"], texts)
    assert (utterances(data), speakers()) == (["so0001-000010011"], {"so0001": ("m", "6")})
    with pytest.raises(InputError, match="no such audio file"):
        prepare("speechocean", [], {"train/wav.scp": f"000010011 x; touch {tmp_path}/ran |\n"})
    assert not (tmp_path / "ran").exists()


def test_commonvoice(prepare, speakers):
    header = "client_id\tpath\tsentence\tup_votes\tdown_votes\tage\tgender\taccents\n"
    texts = {
        "cv-corpus/en/validated.tsv": header + 'aa\t1.mp3\t"Well\t2\t0\t\t\t\n'
        "aa\t2.mp3\tSo\t2\t0\tteens\tfemale_feminine\t\n",
        "cv-corpus/fr/validated.tsv": header + "bb\t3.mp3\tOui\t2\t0\ttwenties\tother\t\n",
    }
    audio = ["cv-corpus/en/clips/1.mp3", "cv-corpus/en/clips/2.mp3", "cv-corpus/fr/clips/3.mp3"]
    data = prepare("commonvoice", audio, texts, clips_per_speaker=1)
    assert utterances(data) == ["cvaa-1", "cvbb-3"]
    assert speakers() == {"cvaa": ("f", "teens"), "cvbb": ("", "twenties")}


def test_an4(prepare, speakers):
    prepare("an4", ["an4/wav/an4_clstk/fash/an255-fash-b.sph", "an4/wav/an4test_clstk/menk/c.sph"])
    assert speakers() == {"anfash": ("f", ""), "anmenk": ("m", "")}


def test_donateacry(prepare, speakers):
    cleaned = "donateacry-corpus-master/donateacry_corpus_cleaned_and_updated_data"
    audio = [
        f"{cleaned}/hungry/{PHONE}-1430742197-1.0-m-04-hu.wav",
        f"{cleaned}/tired/{PHONE.lower()}-1431028888092-1.7-m-26-ti.wav",
    ]
    assert len(prepare("donateacry", audio).segments) == 2
    assert speakers() == {"cry0d1ad73e4c5e": ("m", "0-2")}


def test_esc10(prepare):
    rows = [
        "1-1-A-0.wav,1,0,dog,True,1,A",
        "4-2-A-0.wav,4,0,dog,True,2,A",
        "1-3-A-5.wav,1,5,cat,False,3,A",
        "1-4-A-20.wav,1,20,crying_baby,True,4,A",
        "1-5-A-21.wav,1,21,sneezing,True,5,A",
    ]
    table = "\n".join(["filename,fold,target,category,esc10,src_file,take", *rows])
    audio = [f"ESC-50-master/audio/{row.partition(',')[0]}" for row in rows]
    data = prepare("esc10", audio, {"ESC-50-master/meta/esc50.csv": table})
    assert utterances(data) == ["esc1-1-1-A-0"]
    assert utterances(prepare("esc10", [], folds=[4])) == ["esc2-4-2-A-0"]
    assert utterances(prepare("esc10", [], part="cries")) == ["esc4-1-4-A-20"]


@pytest.mark.parametrize("name", sorted({*PREPARERS} - {"demo", "synthetic_music"}))
def test_the_wrong_layout_is_named(prepare, name):
    with pytest.raises(InputError, match="my corpus: holds no "):
        prepare(name, ["other/a.wav"])
