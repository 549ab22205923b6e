"""The training loop. Each round samples every source, with a decreasing proportion of noisy parses."""

import logging
import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
import torch

from polyad.reading.parser.features import WordTable
from polyad.training.reader.augmentation import augment_sentences
from polyad.training.reader.minibatches import BATCH_TOKENS, iter_batches
from polyad.training.reader.network import TrainableNetwork
from polyad.training.reader.treebank import count_tokens, sample_sentences


class _SourceSchedule(NamedTuple):
    initial_proportion: float  # of the tokens in the first round
    final_proportion: float
    augmentation_strength: float


MIXTURE = {
    "corpus": _SourceSchedule(0.62, 0.2, 0.8),
    "teacher": _SourceSchedule(0.17, 0.39, 1.0),
    "treebank": _SourceSchedule(0.02, 0.13, 0.7),
    "sentences": _SourceSchedule(0.13, 0.19, 1.4),
    "lemma phrases": _SourceSchedule(0.06, 0.09, 0.8),
}
# An update starts from trained weights, and treats the parses that it is given as a teacher's.
UPDATE_MIXTURE = {
    "teacher": _SourceSchedule(0.54, 0.54, 1.0),
    "treebank": _SourceSchedule(0.08, 0.08, 0.7),
    "sentences": _SourceSchedule(0.3, 0.3, 1.4),
    "lemma phrases": _SourceSchedule(0.08, 0.08, 0.8),
}
ROUND_TOKENS = 1_000_000
TRAINED_LENGTHS = range(1, 81)  # of sentences
_BATCHES_PER_STEP = 4  # a batch has sentences of one length, and a step should see several
_WARMUP_STEPS = 40
_MUON_LEARNING_RATE, _ADAMW_LEARNING_RATE = 3.5e-3, 5e-3
_UPDATE_LEARNING_RATE = 1e-3
_FINAL_RATE_SCALE = 0.005
_log = logging.getLogger(__name__)


def train_network(
    network: TrainableNetwork,
    sources: Mapping[str, pl.DataFrame],
    words: WordTable,
    rounds: int,
) -> Iterator[int]:
    """Train `network` in place, yielding after each round. The learning rate decays linearly.

    Args:
        sources: a table for each key of MIXTURE or, to update trained weights, of UPDATE_MIXTURE.
        rounds: the amount of training, in units of ROUND_TOKENS.
    """
    peak_rates = _create_optimizers(network)
    if "corpus" not in sources:  # an update; Muon would take half of its time on a CPU
        peak_rates = {
            torch.optim.AdamW(network.parameters(), weight_decay=0, fused=True): _UPDATE_LEARNING_RATE
        }
    rng = np.random.default_rng(0)
    step_count = 0
    for round_index in range(rounds):
        table = _draw_round(sources, round_index / max(rounds - 1, 1), rng)
        stream = iter_batches(table, words, rng)
        token_count, total_loss = 0, 0.0
        while step_batches := list(islice(stream, _BATCHES_PER_STEP)):
            for batch in step_batches:
                loss = network.compute_loss(batch)
                (loss / (BATCH_TOKENS * _BATCHES_PER_STEP)).backward()
                token_count += batch.tags.numel()
                total_loss += loss.item()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            step_count += 1
            remaining = 1 - (round_index + token_count / len(table)) / rounds
            scale = min(step_count / _WARMUP_STEPS, remaining + _FINAL_RATE_SCALE, 1)
            for optimizer, peak_rate in peak_rates.items():
                optimizer.param_groups[0]["lr"] = peak_rate * scale
                optimizer.step()
                optimizer.zero_grad()
        _log.info("Round %d of %d: loss %.3f per token", round_index + 1, rounds, total_loss / token_count)
        yield round_index


def _create_optimizers(network: TrainableNetwork) -> dict[torch.optim.Optimizer, float]:
    """Return Muon for the large matrices and AdamW for the rest, each mapped to its peak learning rate."""
    matrices: list[torch.Tensor] = []
    other_parameters: list[torch.Tensor] = []
    for name, parameter in network.named_parameters():
        is_matrix = "weight_" in name or "linear.weight" in name  # of the LSTM layers, and of the scorers
        (matrices if is_matrix else other_parameters).append(parameter)
    muon = torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    adamw = torch.optim.AdamW(other_parameters, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    return {muon: _MUON_LEARNING_RATE, adamw: _ADAMW_LEARNING_RATE}


def _draw_round(
    sources: Mapping[str, pl.DataFrame], progress: float, rng: np.random.Generator
) -> pl.DataFrame:
    """Sample about ROUND_TOKENS tokens. `progress` is 0 in the first round and 1 in the last."""
    tables = []
    for name, (initial, final, strength) in (MIXTURE if "corpus" in sources else UPDATE_MIXTURE).items():
        target_count = (initial + progress * (final - initial)) * ROUND_TOKENS
        lengths = count_tokens(sources[name])
        available_count = lengths[lengths < TRAINED_LENGTHS.stop].sum()
        copies = [sources[name]] * math.ceil(target_count / available_count)
        probability = target_count / available_count / len(copies)
        sample = sample_sentences(pl.concat(copies), probability, TRAINED_LENGTHS, rng)
        tables.append(augment_sentences(sample, strength, rng).with_columns(is_noisy=name == "corpus"))
    return pl.concat(tables)
