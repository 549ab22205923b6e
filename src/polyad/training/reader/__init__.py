"""Training of the bundled parser, as docs/reader.md describes. Only this package imports PyTorch.

`build` is the pipeline. The data are parsed corpora (`treebank`, `conversion`, `conventions`, `teacher`) and
`synthetic` sentences, with `augmentation`. `minibatches`, `network`, `training_loop` and `calibration` train on them.
"""
