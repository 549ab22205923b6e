"""Scoring sentences word by word, against GPT-2's surprisal for each token, on one core by CPU time.

    python benchmarks/stimuli.py SENTENCES.txt

GPT-2 runs on an even sample of the sentences, in batches of like length, and its time is scaled by tokens.
Neither side's loading is counted. Polyad's time includes reading the file and writing the result.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"

from timing import measure_cpu_seconds  # noqa: E402

import polyad  # noqa: E402
from polyad.workflows.stimuli.scoring import score_file  # noqa: E402

# In sentences.
SAMPLE = 256
BATCH = 32


def time_polyad(path: Path) -> float:
    model = polyad.load()
    with TemporaryDirectory() as directory:
        return measure_cpu_seconds(
            lambda: score_file(path, Path(directory, "words.csv"), model, by_word=True), 3
        )


def time_gpt2(sentences: list[str]) -> float:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "openai-community/gpt2"
    model = AutoModelForCausalLM.from_pretrained(name)
    tokenizer = AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token
    lengths = {
        text: len(tokens) for text, tokens in zip(sentences, tokenizer(sentences).input_ids, strict=True)
    }
    ordered = sorted(sentences, key=lengths.get)
    stride = max(len(ordered) * BATCH // SAMPLE, BATCH)
    starts = range(0, max(len(ordered) - BATCH, 1), stride)
    batches = [ordered[start : start + BATCH] for start in starts]

    @torch.inference_mode()
    def compute_surprisals(batch: list[str]):
        inputs = tokenizer([tokenizer.bos_token + text for text in batch], padding=True, return_tensors="pt")
        logits = model(inputs.input_ids[:, :-1], attention_mask=inputs.attention_mask[:, :-1]).logits
        return logits.logsumexp(-1) - logits.gather(-1, inputs.input_ids[:, 1:, None])[..., 0]

    compute_surprisals(batches[0][:2])  # to warm up
    seconds = measure_cpu_seconds(lambda: list(map(compute_surprisals, batches)))
    sampled_tokens = sum(lengths[text] for batch in batches for text in batch)
    return seconds * sum(map(lengths.get, sentences)) / sampled_tokens


if __name__ == "__main__":
    path = Path(sys.argv[1])
    sentences = [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    seconds, peer_seconds = time_polyad(path), time_gpt2(sentences)
    print(f"Polyad {seconds:.2f} s, GPT-2 {peer_seconds:.0f} s, {peer_seconds / seconds:.0f}x")
