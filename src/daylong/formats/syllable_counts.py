"""The syllables in a written sentence, by the pronunciation that eSpeak NG gives it."""

import re
import shutil
import subprocess
from collections.abc import Sequence

from daylong.errors import InputError

# Whisper's codes of the languages that eSpeak NG reads well. It guesses the vowels that Arabic and
# Hebrew script leave out, cannot read kanji, and adds vowels around a Portuguese or Croatian r.
LANGUAGES = (  # noqa: SIM905
    "af az bg bn ca cs cy da de el en es et eu fi fr hi hu hy id is it ka kk kn ko la lt lv mk ml"
    " mr ms mt ne nl no pl ro ru sk sl sq sv sw ta te tr tt uk uz vi zh"
).split()

# Vowels of the IPA, and U+0329, which marks a consonant as syllabic.
_NUCLEUS = re.compile("[aeiouyæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵʉʊʌʏᵻεäãẽĩõũ\u0329]")  # noqa: RUF001
_HAN = re.compile("[\u3400-\u9fff]")


def count_syllables(sentences: Sequence[str], language: str) -> list[int]:
    """Return each sentence's count: that of careful speech, in which no vowel is dropped."""
    if language == "zh":
        return [len(_HAN.findall(sentence)) for sentence in sentences]
    if not shutil.which("espeak-ng"):
        raise InputError("counting the syllables of a text needs the program espeak-ng; install it")
    # Without punctuation, it answers each line with one; an empty line parts the answers.
    lines = [re.sub(r"[\s.,;:!?¿¡…।\"()«»]+", " ", text).strip().lower() for text in sentences]
    command = ["espeak-ng", "-q", "--ipa", "--sep=_", "-v", language]
    text = "".join(f"{line}\n\n" for line in lines)
    spoken = subprocess.run(command, input=text, capture_output=True, check=True, encoding="utf-8")
    answers = re.findall(r"(.*(?:\n.+)*)\n\n", re.sub(r"\([a-z-]+\)", "", spoken.stdout))
    return [
        sum(bool(_NUCLEUS.search(phoneme)) for phoneme in re.split(r"[_\s]", answer))
        for answer, _ in zip(answers, sentences, strict=True)
    ]
