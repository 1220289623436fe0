import pytest

from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotation,
    read_annotations,
    read_speech,
    write_annotations,
)
from daylong.turns import Turn


def rttm(*labels, recording="day"):
    return "".join(
        f"SPEAKER {recording} 1 {start} 1 <NA> <NA> {label} <NA> <NA>\n"
        for start, label in enumerate(labels)
    )


def eaf(tiers, head=""):
    """An ELAN file from {tier: [(start ms, end ms, text)]}, with one annotation a line."""
    times = {time for items in tiers.values() for item in items for time in item[:2]}
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{t}" ' + ("/>" if t is None else f'TIME_VALUE="{t}"/>')
        for t in times
    )
    body = "".join(
        f'<TIER TIER_ID="{name}">'
        + "".join(
            f'\n<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t{a}" TIME_SLOT_REF2="t{b}">'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
            for a, b, text in items
        )
        + "</TIER>"
        for name, items in tiers.items()
    )
    return (
        f"{head}<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"
    )


def voices(path, *args):
    [annotation] = read_annotations(path, *args).values()
    return [(turn.speaker, turn.voice_type) for turn in annotation.turns]


@pytest.mark.parametrize(
    ("labels", "format", "kind"),
    [
        (["CHI", "FEM", "SPEECH"], None, "OCH"),
        (["CHI", "FEM", "CNS", "OTH"], None, "OCH"),
        (["CHI", "Anna"], None, "KCHI"),
        (["CHI", "KCHI", "FA1"], None, "OCH"),
        (["CHI", "FA1"], None, "KCHI"),
        (["CHI", "OCH", "FEM"], None, "KCHI"),
        (["CHI"], "rttm", "KCHI"),
        (["CHI"], "vtc", "OCH"),
    ],
)
def test_which_child_chi_is_in_an_rttm(save, labels, format, kind):
    assert voices(save("a.rttm", rttm(*labels)), format)[0] == (kind, kind)


@pytest.mark.parametrize("others", [[], ["FEM", "MAL"], ["FEM", "noise"], ["FEM", "KCDS"]])
def test_a_doubtful_chi_stops_until_an_option_settles_it(save, others):
    path = save("a.rttm", rttm("CHI", *others))
    with pytest.raises(InputError, match="give --tier CHI=KCHI or --tier CHI=OCH"):
        read_annotations(path)
    assert [voices(path, None, {"CHI": kind})[0][1] for kind in ("KCHI", "OCH")] == ["KCHI", "OCH"]
    assert read_speech(path, ["day"])["day"][0][0] == 0


@pytest.mark.parametrize(("labels", "kind"), [(["CHI", "FA1"], "KCHI"), (["KCHI", "FEM"], "OCH")])
def test_a_doubtful_chi_follows_the_rest_of_its_folder(save, tmp_path, caplog, labels, kind):
    save("alone.rttm", rttm("CHI", recording="alone"))
    save("day.rttm", rttm(*labels))
    assert read_annotations(tmp_path)["alone"].turns[0].voice_type == kind
    assert not caplog.text


def test_beside_kchi_chi_is_another_child_in_any_format(save):
    assert voices(save("a.txt", "0\t1\tKCHI\n1\t2\tCHI")) == [("KCHI", "KCHI"), ("OCH", "OCH")]


def test_vtc_csv(save):
    text = "uid,start_time_s,duration_s,label\nday,1.5,2,KCHI\nday,4,1,OCH\n"
    turns = read_annotations(save("rttm.csv", text))["day"].turns
    assert [turn[:4] for turn in turns] == [(1.5, 3.5, "KCHI", "KCHI"), (4, 5, "OCH", "OCH")]


def test_speaker_tiers_are_a_pattern_and_the_rest_is_reported(save, caplog):
    tiers = {name: [(0, 500, "")] for name in ("FA9", "FC4", "UA1", "EE1", "VTC-FA1", "notes")}
    tiers["MA6"] = [(600, 900, ""), (900, None, "")]
    expected = [("FA9", "FEM"), ("FC4", "OCH"), ("UA1", None), ("MA6", "MAL")]
    assert voices(save("a.eaf", eaf(tiers))) == expected
    for report in ("VTC-FA1 (1), notes (1)", "1 untimed on tier MA6"):
        assert report in caplog.text


@pytest.mark.parametrize(
    ("tiers", "sampling"),
    [
        ({"on_off": [(1, 2, "60000_120000")], "sampling_type": [(60000, 120000, "x")]}, ["x"]),
        ({"on_off": [(60500, 119000, "60000_120000")], "code": [(60500, 119000, "")]}, []),
        ({"code": [(60000, 120000, "1")], "code_num": [(0, 9, "1")]}, []),
        ({"code_random": [(60000, 120000, "")], "code_num_random": [(0, 9, "")]}, ["random"]),
    ],
)
def test_aclew_stretches(save, tiers, sampling):
    annotation = read_annotations(save("a.eaf", eaf({**tiers, "context": [(0, 180000, "")]})))["a"]
    assert (annotation.stretches, list(annotation.sampling.values())) == ([(60, 120)], sampling)


def test_a_tier_map_renames_merges_drops_and_marks_stretches(save, caplog):
    names = ["Mum", "Mum far", "Baby", "FA1", "MA1", "Coded"]
    path = save("a.eaf", eaf({name: [(n * 10, n * 10 + 5, "")] for n, name in enumerate(names)}))
    tiers = {"mum": "Ana (FEM)", "Mum far": "Ana (FEM)", "Baby": "CHI", "FA1": "Eva", "MA1": ""}
    tiers |= {"Coded": "code", "Dad": "MA2"}
    assert voices(path, None, tiers) == [*[("Ana", "FEM")] * 2, ("KCHI", "KCHI"), ("Eva", "FEM")]
    assert read_annotations(path, None, tiers)["a"].stretches == [(0.05, 0.055)]
    assert "nothing is on the mapped tiers Dad" in caplog.text


def test_chat_roles_continuations_and_untimed_utterances(save, caplog):
    text = (
        "@Participants:\tJIM Target_Child, NAN Babysitter,\n\tTVS Media\n"
        "@ID:\teng|x|NAN||female|||Babysitter|||\n"
        "*JIM:\tlong\n\tline . \x150_900\x15\n%com:\t\x155_6\x15\n*NAN:\tno time .\n"
        "*NAN:\tyes . \x15900_1500\x15\n*TVS:\tnews . \x151500_1600\x15\n@End"
    )
    assert voices(save("a.cha", text)) == [("JIM", "KCHI"), ("NAN", "FEM")]
    assert "1 untimed utterances (NAN 1)" in caplog.text


def test_chat_made_from_lena_has_the_same_people_as_its_file(save):
    roles = {"SIL": "LENA", "CHN": "Target_Child", "CHF": "Target_Child", "MAN": "Male"}
    text = "@Participants:\t" + ", ".join(f"{code} x {role}" for code, role in roles.items())
    text += "".join(f"\n*{code}:\t0 . \x15{n}00_{n}50\x15" for n, code in enumerate(roles))
    assert voices(save("a.cha", text)) == [("KCHI", "KCHI"), ("MAL", "MAL")]


def test_elan_times_count_from_the_start_of_the_audio(save):
    link = '<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.wav" TIME_ORIGIN="2500"/></HEADER>'
    text = eaf({"CHI": [(0, 500, "")]}).replace("<TIME_ORDER>", f"{link}<TIME_ORDER>")
    assert read_annotations(save("a.eaf", text))["a"].turns[0][:2] == (2.5, 3)


def test_a_textgrid_tier_stays_a_person_when_one_interval_is_edited(save):
    text = GRID.replace("FA1", "Ana").replace('1\n0\n9\n"hi"', '3 0 1 "FEM" 1 2 "hi" 2 9 "FEM"')
    assert voices(save("a.TextGrid", text)) == [("Ana", "FEM")] * 3


@pytest.mark.parametrize(
    "line",
    [
        "CHI\tCHI\t3150\t4000\t850\t0.",
        "CHI\t\t00:00:03.150\t3.15\t00:00:04.000\t4.0\t00:00:00.850\t0.85\thi",
        "CHI\t\t3.15\t3150\t4.0\t4000\thi",
        "CHI\t2337\t3150\t4000\t850\t",
        "CHI\t3.15\t4.0\t0.85\thi",
        "CHI\tCHI\t3.15\t4\t0.85\thi",
        "CHI\tCHI\t3150.0\t4000.0\t850.0\thi",
        "CHI\t3150\t4000\t",
    ],
)
def test_elan_exports_with_any_columns(save, line):
    assert read_annotations(save("a.txt", line))["a"].turns[0][:3] == (3.15, 4, "KCHI")


@pytest.mark.parametrize(
    "text",
    [
        "on_off\t\t0\t1\t1\t0_60000\ta.eaf\nFA1\tFA1\t1500\t2000\t500\thi\ta.eaf",
        "code\t\t00:00:00.000\t00:01:00.000\t\nFA1\t\t00:00:01.500\t00:00:02.000\thi",
        "Tier,Speaker,Begin Time - msec,End Time - msec\n"
        "code,,0,60000\nFA1,FA1,1500,2000\nxds@FA1,FA1,1500,2000",
        "Begin Time - hh:mm:ss.ms\tBegin Time - ss.msec\tEnd Time - hh:mm:ss.ms\t"
        "End Time - ss.msec\tFA1\txds@FA1\tcode\n"
        "00:00:00.000\t0.0\t00:01:00.000\t60.0\t\t\t1\n00:00:01.500\t1.5\t00:00:02.000\t2.0\thi\tT\t",
    ],
)
def test_elan_exports_keep_speakers_apart_from_other_tiers(save, text):
    annotation = read_annotations(save("a.txt", text))["a"]
    assert [turn[:3] for turn in annotation.turns] == [(1.5, 2, "FA1")]
    assert annotation.stretches == [(0, 60)]


def test_a_recordings_own_start_and_duration_are_not_a_turns(save):
    text = "start_time,duration,segment_onset,segment_offset\n09:00:00,4000,500,1500"
    assert read_annotations(save("a.csv", text))["a"].turns[0][:2] == (0.5, 1.5)


def test_speech_is_peoples_turns_or_else_any_region(save):
    tiers = {"FA1": [(0, 2000, "")], "MA1": [(1000, 3000, "")], "EE1": [(5000, 6000, "")]}
    assert read_speech(save("a.eaf", eaf(tiers)), ["a"]) == {"a": [(0, 3)]}
    assert read_speech(save("a.eaf", eaf({"talk": [(0, 2000, "")]})), ["a"]) == {"a": [(0, 2)]}
    assert read_speech(save("a.rttm", rttm("FEM", "SPEECH")), ["day"]) == {"day": [(0, 2)]}
    assert read_speech(save("a.uem", "day 1 4 5"), ["day"]) == {"day": [(4, 5)]}


def test_a_folder_of_results_keeps_silent_recordings_and_skips_the_rest(save, tmp_path, caplog):
    save("day.rttm", rttm("FA1"))
    save("quiet.rttm", "")
    save("._day.rttm", "\0")
    save("summary.csv", "recording,status\nday,ok\n")
    save("exclude.uem", "day 1 5 6\n")
    assert {k: len(v.turns) for k, v in read_annotations(tmp_path).items()} == {
        "day": 1,
        "quiet": 0,
    }
    assert not caplog.text


def test_a_uem_beside_label_files_is_not_an_annotation(save, tmp_path):
    save("day.txt", "1\t2\tFA1")
    save("ref.uem", "day 1 0 9")
    assert voices(tmp_path) == [("FA1", "FEM")]


def test_copies_of_our_results_in_other_formats_are_not_read(save, tmp_path):
    (tmp_path / "vtc").mkdir()
    save("daylong.json", "{}")
    save("day.rttm", rttm("FA1"))
    save("vtc/day.rttm", rttm("FEM"))
    assert voices(tmp_path) == [("FA1", "FEM")]


def test_vtcs_folder_is_not_read_twice(save, tmp_path):
    save("all.rttm", rttm("FEM"))
    save("FEM.rttm", rttm("FEM"))
    assert voices(tmp_path) == [("FEM", "FEM")]


def test_files_of_one_recording_join_unless_they_cover_the_same_time(save, tmp_path):
    save("one.rttm", rttm("FA1"))
    save("two.rttm", rttm("EE1", "MA1"))
    assert voices(tmp_path) == [("FA1", "FEM"), ("MA1", "MAL")]
    save("three.rttm", rttm("UC1"))
    with pytest.raises(InputError, match="another file annotates too"):
        read_annotations(tmp_path)


GRID = '"ooTextFile"\n"TextGrid"\n0\n9\n<exists>\n1\n"IntervalTier"\n"FA1"\n0\n9\n1\n0\n9\n"hi"\n'
ENTITY = "<!DOCTYPE x [\n<!ENTITY a {}>]>"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rttm", rttm("A") + "SPEAKER day 1 2", ":2: does not have RTTM's ten fields"),
        ("a.rttm", rttm("A", recording="my day"), ":1: .* no spaces in names"),
        ("a.rttm", rttm("A").replace("0 1 <", "5 -1 <"), ":1: ends at 4 s, before its start"),
        ("a.rttm", rttm("A").replace("0 1 <", "0 inf <"), ":1: 'inf' is not a number"),
        ("a.uem", "day 1 0 5\nday 1 x 9", ":2: 'x' is not a number"),
        ("a.txt", "1 2\n13:00 14:30", ":2: '13:00' could be hours or minutes"),
        ("a.txt", "1\t2\n#REF!\t4", ":2: .* is not a stretch"),
        ("a.txt", "1\xa0200\t1\xa0300\n1400\t1500", ":1: .* is not a stretch"),
        ("a.csv", "segment_onset;segment_offset\n0;12.414", ":2: segment_offset: .* thousands"),
        ("a.uem", "day 1 0 1e9", ":1: .* past the limit of 10 days"),
        ("a.TextGrid", GRID.replace("9", "1e9", 1), "past the limit of 10 days"),
        ("a.xlsx", "start,end", "cannot be read as a workbook"),
        ("a.csv", "file,start,end\nday,1,2\nDay,3,4", ":3: the file Day may be day"),
        ("a.txt", "7 10 20", "no known annotation format"),
        ("a.txt", "CHI\t\t1.0\t2.0\thi\nCHI\t\t#REF!\t4.0\thi", ":2: .* end time in '#REF! "),
        ("a.csv", "7,10,20", "no known annotation format"),
        ("a.csv", "start,end,speaker_type\n1,2,aunt", ":2: speaker_type is 'aunt'"),
        ("a.csv", "onset,offset\n2040011,2041402", "past the limit of 10 days"),
        ("a.txt", "CHI\t\t1\t2\t1\thi\ta.eaf\nCHI\t\t1\t2\t1\thi\tb.eaf", "several ELAN files"),
        ("a.eaf", eaf({"CHI": [(5, 1, "")]}), ":2: ends at"),
        ("a.eaf", eaf({"CHI": [(1, 5, "")]})[:-9], ":2: is not well-formed"),
        ("a.eaf", eaf({"Mum": [(1, 5, "")]}), "none of its tiers .Mum. .* tier map"),
        ("a.eaf", eaf({"on_off": [(1, 5, "soon")]}), "on_off .* 'soon'"),
        ("a.eaf", eaf({"CHI": [(1, 5, "&a;")]}, ENTITY.format('"aa"')), ":2: .* entity"),
        ("a.eaf", eaf({"CHI": [(1, 5, "&a;")]}, ENTITY.format('SYSTEM "b.txt"')), ":2: .* entity"),
        ("a.its", eaf({}), "holds <ANNOTATION_DOCUMENT>, not <ITS>"),
        ("a.TextGrid", GRID[:-5], ":13: a text in quotes is missing"),
        ("a.TextGrid", GRID + '9\n10\n"more"', ":15: holds more than"),
        ("a.cha", "@Begin\n*CHI:\thi . \x1512_\n", ":2: has a broken time bullet"),
    ],
)
def test_a_malformed_file_names_its_line_and_cause(save, name, text, message):
    with pytest.raises(InputError, match=message):
        read_annotations(save(name, text))


@pytest.mark.parametrize(("second", "names"), [("ben", ["anna", "ben"]), ("anna", ["day"])])
def test_files_linked_to_different_audio_of_one_name_are_not_joined(tmp_path, second, names):
    for start, (name, sound) in enumerate({"anna": "anna", "ben": second}.items()):
        (tmp_path / name).mkdir()
        (audio := tmp_path / name / "day.wav").write_text(sound)
        notes = Annotation([Turn(start, start + 1, "FA1")], audio=audio)
        write_annotations(tmp_path / f"notes/{name}.eaf", {"day": notes})
    assert list(read_annotations(tmp_path / "notes")) == names


def test_a_tables_namesakes_are_told_apart_by_their_folders(save):
    path = save(
        "a.csv", "file,start,end\nlab/x/day.wav,1,2\nlab/y/day.wav,1,2\nlab/y/night.wav,3,4"
    )
    assert list(read_annotations(path)) == ["night", "x_day", "y_day"]


def test_vtc_2s_raw_turns_are_not_read_beside_the_final_ones(save, tmp_path):
    for folder, label in (("rttm", "FEM"), ("raw_rttm", "MAL")):
        (tmp_path / folder).mkdir()
        save(f"{folder}/day.rttm", rttm(label))
    assert voices(tmp_path) == [("FEM", "FEM")]
    assert voices(tmp_path / "raw_rttm") == [("MAL", "MAL")]


NOBODY = ["SIL", "<sil>", "non-speech", "Noise_2", "[noise]", "OLN", "CHF", "TVF", "laughter"]


@pytest.mark.parametrize("format", ["rttm", "txt", "speaker", "speaker_type"])
def test_silence_noise_and_television_are_no_speakers_in_any_format(save, format):
    labels = ["FAN", "CHN", "TVN", "music", *NOBODY]
    rows = [f"{start}\t{start + 1}\t{label}" for start, label in enumerate(labels)]
    header = [] if format == "txt" else [f"start\tend\t{format}"]
    text = rttm(*labels) if format == "rttm" else "\n".join([*header, *rows])
    path = save("day.rttm" if format == "rttm" else "day.txt", text)
    assert voices(path) == [("FEM", "FEM"), ("KCHI", "KCHI")]
    assert [turn[:3] for turn in read_annotations(path)["day"].electronic] == [
        (2, 3, "EE1"),
        (3, 4, "EE1"),
    ]
    assert read_speech(path, ["day"]) == {"day": [(0, 2)]}


def test_a_type_or_the_tier_map_makes_a_person_of_any_name(save):
    assert voices(save("a.csv", "start,end,speaker,speaker_type\n0,1,Sil,FEM")) == [("Sil", "FEM")]
    assert voices(save("a.rttm", rttm("Cat")), None, {"Cat": "FA1"}) == [("FA1", "FEM")]


def test_praats_silent_intervals_are_not_speech(save):
    text = GRID.replace("FA1", "silences").replace('1\n0\n9\n"hi"', '2 0 4 "silent" 4 9 "sounding"')
    assert read_speech(save("a.TextGrid", text), ["a"]) == {"a": [(4, 9)]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rttm", rttm("FA1") + "SPEAKER day 1 5 -1 <NA> <NA> {} <NA> <NA>"),
        ("a.txt", "0\t1\tFA1\n5\t4\t{}"),
        ("a.csv", "start,end,speaker\n0,1,FA1\n5,NA,{}"),
        ("a.txt", "FA1\t\t0.0\t1.0\thi\n{}\t\t5.5\t4.0\thi"),
        ("a.eaf", eaf({"FA1": [(0, 1000, "")], "{}": [(5, 4, "")]})),
    ],
)
def test_a_fault_counts_only_in_a_line_that_is_used(save, name, text):
    assert voices(save(name, text.format("noise"))) == [("FA1", "FEM")]
    assert voices(save(name, text.format("MA1")), None, {"MA1": ""}) == [("FA1", "FEM")]
    with pytest.raises(InputError, match=r":\d: "):
        read_annotations(save(name, text.format("MA1")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "speaker,start,stop\nCHI,1200,1900"),
        ("a.csv", "tier,onset,duration\nFA1,1200.0,700.0"),
        ("a.txt", "1200\t1900\tFA1\n2500\t4100\tFA1\n5000\t5900\tMA1"),
        ("a.rttm", rttm("FA1", "FA1", "MA1").replace(" 1 <", " 700 <")),
    ],
)
def test_milliseconds_are_not_read_as_seconds(save, name, text):
    with pytest.raises(InputError, match="may be milliseconds"):
        read_annotations(save(name, text))


@pytest.mark.parametrize("header", ["start_s,end_s,speaker", "start,end,note"])
def test_long_stretches_that_are_surely_seconds(save, header):
    assert read_annotations(save("a.csv", f"{header}\n1200,1900,FA1"))["a"].turns[0][:2] == (
        1200,
        1900,
    )


def test_a_grid_that_starts_after_zero_covers_only_its_own_time(save):
    annotation = read_annotations(save("a.TextGrid", GRID.replace("0\n9", "600\n660")))["a"]
    assert (annotation.stretches, annotation.duration) == ([(600, 660)], None)


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-16", "utf-8-sig"])
def test_accents_in_any_usual_encoding(tmp_path, encoding):
    texts = {"a.TextGrid": GRID.replace("FA1", "Mère"), "a.eaf": eaf({"Mère": [(0, 5, "")]})}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding)
        assert voices(tmp_path / name, None, {"Mère": "FA1"}) == [("FA1", "FEM")]


@pytest.mark.parametrize("rest", ["come here\t{xds@ C}\tFA1", "0.\t\tFA1\t\t", "\t\tFA1\t1\t<NA>"])
def test_rttm_with_tabs(save, rest):
    [turn] = read_annotations(save("a.rttm", f"SPEAKER\tmy day\t1\t1.5\t1\t{rest}"))["my_day"].turns
    assert turn[:3] == (1.5, 2.5, "FA1")
    assert (turn.words, turn.addressee) == ((2, "C") if "xds" in rest else (None, None))
