import os
import re
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

from daylong.errors import InputError
from daylong.formats.audio.reader import AudioReader, Pipe


def tones(rate=16000, seconds=4.0, pitch=220):
    """A signal that never repeats, so that a stretch read from the wrong place shows."""
    t = np.arange(round(rate * seconds)) / rate
    return (0.3 * np.sin(2 * np.pi * pitch * t * (1 + t / 4))).astype(np.float32)


def saved(path, samples=None, rate=16000, **options):
    soundfile.write(path, tones(rate) if samples is None else samples, rate, **options)
    return path


def read(source, **options):
    with AudioReader(source, **options) as audio:
        return audio.read()


def edited(path, edit):
    path.write_bytes(edit(path.read_bytes()))
    return path


@pytest.fixture
def convert(program, tmp_path):
    def run(name, *options, samples=None):
        source = saved(tmp_path / "source.wav", samples)
        command = [program("ffmpeg"), "-v", "error", "-i", source, *options, tmp_path / name]
        subprocess.run(command, check=True)
        return tmp_path / name

    return run


@pytest.fixture
def without_ffmpeg(monkeypatch):
    return lambda: monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize(
    ("container", "coding", "rate", "error"),
    [
        ("WAV", "PCM_16", 16000, 1e-4),
        ("WAV", "PCM_24", 44100, 1e-4),
        ("WAV", "PCM_U8", 11025, 0.01),
        ("WAVEX", "FLOAT", 48000, 1e-4),
        ("WAV", "DOUBLE", 22051, 1e-4),
        ("WAV", "IMA_ADPCM", 22050, 0.02),
        ("WAV", "MS_ADPCM", 16000, 0.02),
        ("WAV", "GSM610", 8000, 0.05),
        ("RF64", "PCM_16", 32000, 1e-4),
        ("FLAC", "PCM_24", 96000, 1e-4),
        ("MP3", "MPEG_LAYER_III", 44100, 0.02),
        ("OGG", "VORBIS", 16000, 0.02),
        ("OGG", "OPUS", 48000, 0.02),
        ("NIST", "ULAW", 8000, 0.01),
    ],
)
def test_any_stretch_of_any_format(tmp_path, without_ffmpeg, container, coding, rate, error):
    without_ffmpeg()
    path = saved(tmp_path / "a", rate=rate, format=container, subtype=coding)
    with AudioReader(path) as audio:
        whole = audio.read()
        assert whole.dtype == np.float32
        assert len(whole) == audio.num_samples == pytest.approx(64000, abs=1500)
        assert np.std((whole[:64000] - tones())[200:-200]) < error
        for first in (*np.random.default_rng(0).integers(0, 64000, 40), 0, len(whole) - 1):
            stretch = audio.read_samples(first, first + 777)
            # An Opus decoder's state is not wholly restored by a seek.
            tolerance = 2e-3 if coding == "OPUS" else 2e-6
            np.testing.assert_allclose(stretch, whole[first : first + 777], atol=tolerance)


def test_resampling_matches_the_whole_file_resampled(tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 44100).astype(np.float32)
    with AudioReader(saved(tmp_path / "a.wav", noise, 44100, subtype="FLOAT")) as audio:
        pieces = [audio.read(start, start + 0.1) for start in np.arange(0, 1.2, 0.1)]
    np.testing.assert_allclose(
        np.concatenate(pieces), soxr.resample(noise, 44100, 16000), atol=2e-6
    )


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_channels(tmp_path, name):
    left, right = tones(), tones(pitch=330)
    path = saved(tmp_path / name, np.stack([left, right], axis=1))
    for channel, expected in [(0, left), (1, right), (None, (left + right) / 2)]:
        assert np.std(read(path, channel=channel) - expected) < 0.01
    with pytest.raises(InputError, match="no channel 2; choose one from 0 to 1"):
        AudioReader(path, channel=2)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
def test_opposed_channels_do_not_cancel(tmp_path, name):
    voice = np.concatenate([np.zeros(20 * 16000), tones(), np.zeros(16000)])
    hiss = np.random.default_rng(0).normal(0, 0.002, (len(voice), 2))
    path = saved(tmp_path / name, np.stack([voice + 0.1, 0.1 - 0.8 * voice], axis=1) + hiss)
    whole = read(path)
    assert np.std((whole - 0.9 * voice)[20 * 16000 :]) < 0.01
    for start in (3, 21):
        with AudioReader(path) as audio:
            np.testing.assert_array_equal(
                audio.read(start, start + 1), whole[start * 16000 :][:16000]
            )


def test_what_is_not_read_has_no_say_in_the_mix(tmp_path):
    voice = tones()
    channels = np.stack([np.r_[voice / 9, voice], np.r_[voice / 9, -voice]], axis=1)
    with AudioReader(saved(tmp_path / "a.wav", channels)) as audio:
        assert np.std(audio.read(0, len(voice) / 16000) - voice / 9) < 0.001


def test_an_absurd_sample_rate_is_refused(tmp_path):
    with pytest.raises(InputError, match="more than 10 days"):
        AudioReader(saved(tmp_path / "a.wav", np.zeros(900_000), rate=1))


@pytest.mark.parametrize("coding", ["PCM_16", "PCM_24", "FLOAT", "IMA_ADPCM", "MS_ADPCM", "GSM610"])
@pytest.mark.parametrize("size", [0, 4096, 0x7FFFFFFF, 0xFFFFFFFF])
def test_header_left_unfinished(tmp_path, without_ffmpeg, coding, size):
    without_ffmpeg()
    path = saved(tmp_path / "a.wav", subtype=coding)
    expected, content = read(path), bytearray(path.read_bytes())
    data = content.index(b"data")
    struct.pack_into("<I", content, data + 4, size)
    struct.pack_into("<I", content, 4, min(size + data, 0xFFFFFFFF))
    path.write_bytes(content)
    np.testing.assert_array_equal(read(path), expected)


@pytest.mark.parametrize("whole", [0, 36, 128036, 0xFFFFFFFF])
@pytest.mark.parametrize("data", [0, 4096, 128000, 0xFFFFFFFF])
def test_either_size_may_be_the_unfinished_one(tmp_path, without_ffmpeg, whole, data):
    without_ffmpeg()
    path = saved(tmp_path / "a.wav")
    expected, content = read(path), bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, whole)
    struct.pack_into("<I", content, 40, data)
    path.write_bytes(content)
    np.testing.assert_array_equal(read(path), expected)


def test_a_recorders_own_chunk_after_the_samples_is_not_audio(tmp_path):
    content = bytearray(saved(path := tmp_path / "a.wav").read_bytes() + b"olym\4\0\0\0data")
    struct.pack_into("<I", content, 4, len(content) - 8)
    path.write_bytes(content)
    assert len(read(path)) == 64000


def test_rf64_left_unfinished_within_a_sample(tmp_path):
    path = saved(tmp_path / "a.wav", format="RF64")
    expected = read(path)
    edited(path, lambda content: content[:20] + bytes(24) + content[44:-1])
    np.testing.assert_array_equal(read(path), expected[:-1])


@pytest.mark.parametrize("tag", [b"TAG" + b"x" * 125, b"LIST\4\0\0\0INFO"])
def test_tags_after_the_samples_are_not_audio(tmp_path, tag):
    assert len(read(edited(saved(tmp_path / "a.wav"), lambda content: content + tag))) == 64000


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
def test_the_last_second_of_sixteen_hours_past_four_gigabytes(tmp_path):
    path = saved(tmp_path / "day.wav", np.zeros((0, 2)), 48000)
    with path.open("r+b") as file:
        file.seek(44 + (16 * 3600 - 1) * 48000 * 4)
        file.write(np.repeat(tones(48000, 1) * 32768, 2).astype("<i2").tobytes())
    tracemalloc.start()
    with AudioReader(path) as audio:
        assert audio.duration == 16 * 3600
        assert np.std(audio.read(16 * 3600 - 1) - tones(seconds=1)) < 0.005
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("variable.mp3", ["-q:a", "2", "-write_xing", "0"]),
        ("constant.mp3", ["-ar", "44100", "-write_xing", "0"]),
        ("streamed.flac", []),
    ],
)
@pytest.mark.parametrize("lost_bytes", [0, 7])
def test_files_that_do_not_state_their_length(convert, without_ffmpeg, name, options, lost_bytes):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 8000)
    samples = np.concatenate([noise, np.zeros(160000), tones(seconds=1)])
    path = convert(name, *options, samples=samples)
    if "flac" in name:
        edited(path, lambda content: content[:22] + bytes(4) + content[26:])
    edited(path, lambda content: content[: len(content) - lost_bytes])
    without_ffmpeg()
    decoded = read(path)
    assert len(decoded) == pytest.approx(len(samples), abs=2400)
    assert decoded[-8000:].std() > 0.15


@pytest.mark.parametrize("counts_frames", ["0", "1"])
@pytest.mark.parametrize("filler", [b"\x00", b"\xff"])
def test_unused_space_after_an_mp3(convert, counts_frames, filler):
    path = convert("a.mp3", "-write_xing", counts_frames)
    expected = read(path)
    edited(path, lambda content: content + filler * 30000)
    np.testing.assert_array_equal(read(path), expected)


def test_an_unfinished_wav_that_only_ffmpeg_decodes(convert):
    path = convert("a.wav", "-c:a", "adpcm_yamaha")
    expected, content = read(path), bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, 4096)
    struct.pack_into("<I", content, content.index(b"data") + 4, 4096)
    path.write_bytes(content)
    assert len(expected) >= 64000
    np.testing.assert_array_equal(read(path)[:64000], expected[:64000])


@pytest.mark.skipif(os.name == "nt", reason="needs sparse files")
@pytest.mark.parametrize("coding", ["IMA_ADPCM", "MS_ADPCM"])
def test_adpcm_past_32_bit_counts_is_left_to_ffmpeg(tmp_path, without_ffmpeg, coding):
    without_ffmpeg()
    path = saved(tmp_path / "a.wav", np.zeros(0), subtype=coding)
    os.truncate(path, 480_000_000)
    with AudioReader(path) as audio:
        assert audio.duration > 16 * 3600
        assert len(audio.read(16 * 3600, 16 * 3600 + 1)) == 16000
    os.truncate(path, 2_300_000_000)
    with pytest.raises(InputError, match="install ffmpeg"):
        AudioReader(path)


def test_other_containers_need_ffmpeg(convert, without_ffmpeg):
    stereo = np.stack([np.zeros(64000), tones()], axis=1)
    path = convert("-pipe:0 $(x) |.m4a", "-ar", "44100", "-c:a", "alac", samples=stereo)
    assert np.std(read(path, channel=1)[:64000] - tones()) < 0.002
    without_ffmpeg()
    with pytest.raises(InputError, match="install ffmpeg"):
        AudioReader(path)


@pytest.mark.parametrize(
    "name", ["a.wav", "a.rf64", "a.flac", "a.mp3", "a.nist", "a.aiff", "a.w64"]
)
def test_truncated_files_are_refused(tmp_path, name):
    path = edited(saved(tmp_path / name), lambda content: content[: len(content) // 2])
    with pytest.raises(InputError, match=f"{name}: shorter than its header says"):
        AudioReader(path)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_joined_files_are_not_read_in_part(tmp_path, name):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 160000)
    first = saved(tmp_path / name, noise).read_bytes()
    path = edited(saved(tmp_path / name, noise), lambda second: first + second)
    with pytest.raises(InputError, match="joined"):
        read(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such audio file"),
        (lambda path: path.mkdir(), "no such audio file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("notes\n" * 999), "not .*audio"),
        (lambda path: saved(path, np.zeros(0), format="WAV"), "no samples"),
        (lambda path: edited(saved(path, format="WAV"), lambda c: c[:30]), "shorter than"),
        (lambda path: saved(path, [0, np.nan, 0], format="WAV", subtype="FLOAT"), "NaN"),
    ],
)
def test_bad_files_get_one_line(tmp_path, capfd, make, cause):
    make(path := tmp_path / "bad.mp3")
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: [^\n]*{cause}[^\n]*$"):
        read(path)
    assert capfd.readouterr().err == ""


def test_damage_within_a_file_is_refused(tmp_path):
    path = edited(saved(tmp_path / "a.flac"), lambda c: c[:5000] + bytes(300) + c[5300:])
    with pytest.raises(InputError, match="damaged|shorter"):  # noqa: RUF043
        read(path)


@pytest.mark.skipif(os.name == "nt", reason="needs a Unix shell")
def test_only_a_pipe_is_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = read(saved(tmp_path / "a.wav"))
    np.testing.assert_array_equal(read(Pipe("cat a.wav | cat")), expected)
    with pytest.raises(
        InputError, match=r"cat absent.wav \| cat \|: the command failed \(.*absent"
    ):
        AudioReader(Pipe("cat absent.wav | cat"))
    for name in ("touch ran |", "-", os.fsdecode(b"caf\xe9.raw")):
        (tmp_path / name).write_bytes((tmp_path / "a.wav").read_bytes())
        np.testing.assert_array_equal(read(name), expected)
    assert not (tmp_path / "ran").exists()
