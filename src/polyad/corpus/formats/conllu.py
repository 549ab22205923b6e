"""Reader for the one-token-per-line formats: CoNLL-U, CoNLL-X and WaCky."""

from dataclasses import replace

import numpy as np
import polars as pl

from polyad.corpus.formats import parsed_block
from polyad.corpus.formats.blocks import Block
from polyad.corpus.formats.coreference import read_mentions
from polyad.corpus.formats.parsed_block import WORD_COLUMNS, ParsedBlock, decode_spans
from polyad.corpus.formats.scan_result import ErrorCode
from polyad.corpus.formats.scanner import CONLL, WACKY, scan_tokens
from polyad.corpus.formats.sources import Format


def read_conllu(block: Block, skip_bad: bool) -> ParsedBlock:
    is_wacky = block.format is Format.WACKY
    layout = WACKY if is_wacky else CONLL
    result = scan_tokens(np.frombuffer(block.data, np.uint8), skip_bad, layout)
    if not skip_bad:
        message = f"the row does not have {layout.width} columns separated by tabs"
        parsed_block.raise_first_error(block, result, {ErrorCode.COLUMNS: message})
    cells = decode_spans(block, result.words.get_unique_spans()).str.split_exact("\t", len(WORD_COLUMNS) - 1)
    words = cells.struct.rename_fields(WORD_COLUMNS).struct.unnest()
    if is_wacky:
        words = words.with_columns(pl.col("lemma").replace("<unknown>", "_"), tag="pos", features=pl.lit("_"))
    relations = decode_spans(block, result.relations.get_unique_spans()).to_list()
    parsed = parsed_block.build_parsed_block(block, result, words, relations)
    return parsed if is_wacky else replace(parsed, mentions=read_mentions(block, result.sentences))
