"""Whisper, which transcribes the utterances of untranscribed corpora for the syllable network."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from daylong.algorithms.signal import RATE
from daylong.errors import InputError
from daylong.formats.models.networks import limit_hub_timeout

_SILENCE_SECONDS = 3  # after an utterance; with less, Whisper repeats itself
_TOKENS_A_SECOND = 8


class Transcript(NamedTuple):
    text: str
    language: str
    language_probability: float
    log_probability: float  # a token, on average; minus infinity if the text did not end


class Transcriber:
    def __init__(self, source: str) -> None:
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        limit_hub_timeout()
        try:
            self.processor = WhisperProcessor.from_pretrained(source)
            self.whisper = WhisperForConditionalGeneration.from_pretrained(source, dtype=dtype)
        except OSError as error:
            raise InputError(
                f"'{source}' is no folder, and the hub did not supply it; save a Whisper model in"
                " a folder, and name that as syllable_network.transcriber"
            ) from error

    @torch.inference_mode()
    def __call__(self, utterances: Sequence[np.ndarray]) -> list[Transcript]:
        """Decode a batch of similar lengths greedily, each in the language that it seems to be."""
        special: Any = self.whisper.generation_config  # Whisper's own keys are not declared.
        count = len(utterances)
        seconds = max(map(len, utterances)) // RATE + 1
        encoded, cache = self._encode(utterances, seconds + _SILENCE_SECONDS), None

        def next_logits(tokens: Tensor) -> Tensor:
            nonlocal cache
            output = self.whisper.model.decoder(
                tokens, encoder_hidden_states=encoded, cache=cache, use_cache=True
            )
            cache = output.cache
            return self.whisper.proj_out(output.last_hidden_state[:, -1]).float()

        names, ids = list(special.lang_to_id), torch.tensor([*special.lang_to_id.values()])
        first = next_logits(torch.full((count, 1), special.decoder_start_token_id))
        sureness, languages = first[:, ids].softmax(1).max(1)
        task = torch.tensor([special.task_to_id["transcribe"], special.no_timestamps_token_id])
        tokens = torch.column_stack([ids[languages], task.expand(count, 2)])
        end, ended = special.eos_token_id, torch.zeros(count, dtype=torch.bool)
        chosen: list[Tensor] = []
        scores = []
        # The last tenth of a batch is not waited for: most of it is caught in a loop.
        while len(chosen) < _TOKENS_A_SECOND * seconds + 4 and ended.float().mean() <= 0.9:
            score, best = next_logits(tokens)[:, : end + 1].log_softmax(1).max(1)
            tokens = best.masked_fill(ended, end)[:, None]
            chosen.append(tokens)
            scores.append(score.masked_fill(ended, torch.nan))
            ended |= best == end
        texts = self.processor.batch_decode(torch.cat(chosen, 1), skip_special_tokens=True)
        means = torch.stack(scores).nanmean(0).masked_fill(~ended, -torch.inf)
        return [
            Transcript(text.strip(), names[language].strip("<|>"), float(sure), float(mean))
            for text, language, sure, mean in zip(texts, languages, sureness, means, strict=True)
        ]

    def _encode(self, utterances: Sequence[np.ndarray], seconds: int) -> Tensor:
        """Run the encoder on `seconds`. The library pads all to 30, at several times the cost."""
        encoder = self.whisper.model.encoder
        features = self.processor.feature_extractor(
            list(utterances), sampling_rate=RATE, max_length=seconds * RATE, return_tensors="pt"
        ).input_features.to(encoder.dtype)
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(features)))).transpose(1, 2)
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        for layer in encoder.layers:
            hidden = layer(hidden, None)
        return encoder.layer_norm(hidden)
