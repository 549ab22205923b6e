import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import polyad
from polyad.errors import ModelError, OutputError
from polyad.models import serialization

FORMATS_DIRECTORY = Path(__file__).parents[1] / "formats"
FILES = ["model.json", "lexicon.json", "lexicon.safetensors", "weights.safetensors"]


@pytest.fixture
def model_directory(latent_model, tmp_path):
    latent_model.save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(model_directory, **changes):
    path = model_directory / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("name", FILES)
def test_error_names_damaged_file(model_directory, name):
    content = (model_directory / name).read_bytes()
    for damaged, message in ((content[:-9], "cut short"), (b"?" * len(content), "damaged")):
        (model_directory / name).write_bytes(damaged)
        with pytest.raises(ModelError, match=f"{name}.*{message}"):
            polyad.load(model_directory)
    (model_directory / name).unlink()
    with pytest.raises(ModelError, match=f"{name} is missing"):
        polyad.load(model_directory)


@pytest.mark.parametrize("name", ["lexicon.safetensors", "weights.safetensors"])
def test_checksum_detects_bit_flip(model_directory, name):
    content = bytearray((model_directory / name).read_bytes())
    content[-100] ^= 1
    (model_directory / name).write_bytes(content)
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        polyad.load(model_directory)


@pytest.mark.parametrize(
    "released_model", sorted(FORMATS_DIRECTORY.glob("model-1-*")), ids=lambda path: path.name
)
@pytest.mark.parametrize("start", [0, 0.1, 0.5])
def test_zeroed_weights_rejected_without_checksums(released_model, start, tmp_path):
    path = shutil.copytree(released_model, tmp_path / "model") / "weights.safetensors"
    content = np.fromfile(path, np.uint8)
    content[int(start * len(content)) :][: len(content) // 2] = 0
    content.tofile(path)
    with pytest.raises(ModelError, match=r"weights\.safetensors is damaged"):
        polyad.load(path.parent)


def test_newer_format_is_rejected(model_directory):
    edit_manifest(model_directory, version=99)
    with pytest.raises(ModelError, match="newer format 99"):
        polyad.load(model_directory)


def test_manifest_cannot_name_module(model_directory):
    edit_manifest(model_directory, composition="polyad.models.latent.composition:Latent")
    with pytest.raises(ModelError, match="neither built in nor registered"):
        polyad.load(model_directory)


@pytest.mark.parametrize(
    ("corrupt", "message"), [(lambda a: a * np.nan, "NaN"), (lambda a: a[1:].copy(), "along its noun axis")]
)
def test_arrays_are_validated(model_directory, corrupt, message):
    arrays = load_file(model_directory / "weights.safetensors")
    save_file(arrays | {"nouns": corrupt(arrays["nouns"])}, model_directory / "weights.safetensors")
    edit_manifest(model_directory, files={})
    with pytest.raises(ModelError, match=message):
        polyad.load(model_directory)


def test_failed_save_keeps_previous_model(model_directory, trained_model, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(serialization, "save_file", raise_disk_full)
    with pytest.raises(OutputError, match="No space left"):
        trained_model("additive").save(model_directory)
    assert polyad.load(model_directory).about["recipe"] == "van-de-cruys"
    assert list(model_directory.parent.iterdir()) == [model_directory]


def test_save_rejects_unrelated_directory(latent_model, write_file, tmp_path):
    unrelated_file = write_file('{"some": "other tool"}', "out/model.json")
    with pytest.raises(OutputError, match="not part of a model"):
        latent_model.save(tmp_path / "out")
    assert "other tool" in unrelated_file.read_text()


def test_missing_checksums_are_reported(tmp_path, caplog):
    polyad.load(Path(__file__).parents[1] / "formats/model-1-additive").save(tmp_path / "model")
    assert "has no checksums" in caplog.text
    caplog.clear()
    polyad.load(tmp_path / "model")
    assert not caplog.text
