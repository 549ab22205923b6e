"""Stored keys, capabilities, and compositions from outside the package."""

import json
import operator
import os
import re
import subprocess
import sys
from dataclasses import dataclass, fields, make_dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import polyad
from polyad.errors import ModelError, SettingsError
from polyad.models import registry
from polyad.models.composition import Composition, axes
from polyad.models.latent.composition import Latent
from polyad.models.pointwise.composition import Pointwise
from polyad.models.protocols import EmbeddingModel, PlausibilityModel, SenseModel, TensorModel
from polyad.utils.parallel import Workers

ROOT = Path(__file__).parents[2]
PHRASES = ["dog bites man", "red car"]


def read_stored_keys(directory):
    options = json.loads((directory / "model.json").read_text())["options"]
    return {*options, *load_file(directory / "weights.safetensors")}


@pytest.fixture(autouse=True)
def empty_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered_classes", {})


@pytest.fixture
def dilation(write_file, tmp_path, monkeypatch):
    """The documented example, imported as a user's own module. Its recipe is `tmp_path / "dilation.toml"`."""
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for name, content in re.findall(r'title="(dilation\.\w+)"\n(.*?)^```', page, re.DOTALL | re.MULTILINE):
        write_file(content, name)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("dilation")
    del sys.modules["dilation"]


@pytest.fixture
def install_entry_point(write_file, tmp_path, monkeypatch):
    """Write the metadata of an installed distribution, visible to this process and its children."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def install_entry_point(line, distribution="plugin"):
        directory = f"{distribution}-1.0.dist-info"
        write_file(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n", f"{directory}/METADATA")
        write_file(f"[polyad.compositions]\n{line}\n", f"{directory}/entry_points.txt")

    return install_entry_point


@pytest.mark.parametrize("name", registry._BUILT_IN)
def test_every_field_has_stored_key(name):
    composition_class = registry.get_composition_class(name)
    assert set(registry.get_stored_fields(composition_class).values()) == set(fields(composition_class))


def test_renamed_field_keeps_stored_key(trained_model, tmp_path, monkeypatch):
    model = trained_model("additive")
    model.save(tmp_path / "before")
    array_fields = [(name, np.ndarray, axes(name[:-1], "dimension")) for name in ("verbs", "adjectives")]
    renamed_fields = [("noun_vectors", np.ndarray, axes("noun", "dimension")), ("mode", str), *array_fields]
    namespace = {"space": Pointwise.space, "compose": Pointwise.compose}
    renamed = make_dataclass(
        "Pointwise", renamed_fields, bases=(Composition,), namespace=namespace, frozen=True
    )
    renamed.__module__ = Pointwise.__module__
    monkeypatch.setattr(f"{Pointwise.__module__}.Pointwise", renamed)
    monkeypatch.setitem(registry._RENAMED_FIELDS, ("pointwise", "nouns"), "noun_vectors")
    monkeypatch.setitem(registry._RENAMED_FIELDS, ("pointwise", "operation"), "mode")

    loaded = polyad.load(tmp_path / "before")
    assert loaded.composition.mode == "add"
    np.testing.assert_array_equal(loaded.composition.noun_vectors, model.composition.nouns)
    loaded.save(tmp_path / "after")
    assert read_stored_keys(tmp_path / "after") == {"operation", "nouns", "verbs", "adjectives"}
    for path in (tmp_path / "before").iterdir():
        assert (tmp_path / "after" / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("default", {EmbeddingModel, SenseModel, PlausibilityModel, TensorModel}),
        ("fried-count", {TensorModel}),
        ("van-de-cruys", set()),
        ("additive", set()),
    ],
)
def test_capabilities_by_recipe(recipe, expected, trained_model):
    protocols = EmbeddingModel, SenseModel, PlausibilityModel, TensorModel
    composition = trained_model(recipe).composition
    assert {protocol for protocol in protocols if isinstance(composition, protocol)} == expected


def test_predict_senses_accepts_precomputed_contexts():
    model = polyad.load()
    forest = model.readings(
        ["The *bank* lent her the money", "They sat on the river *bank*"], marks=True
    ).forest
    composition, rows = model.composition, forest.target_rows
    expected = composition.predict_senses(forest, rows)
    actual = composition.predict_senses(forest, rows, composition.encode_contexts(forest, rows))
    np.testing.assert_array_equal(actual, expected)
    assert expected[0].argmax() != expected[1].argmax()


def test_registered_composition_round_trip(dilation, sample_corpus, tmp_path):
    recipe = tmp_path / "dilation.toml"
    with pytest.raises(SettingsError, match=r"polyad\.register_composition\('dilation'"):
        polyad.train(sample_corpus, recipe)
    polyad.register_composition("dilation", dilation.Dilation)
    model = polyad.train(sample_corpus, recipe, workers=2)
    model.save(tmp_path / "model")
    assert read_stored_keys(tmp_path / "model") == {"stretch", "nouns", "verbs", "adjectives"}
    assert "Dilation" not in (tmp_path / "model/model.json").read_text()
    expected = model.encode(PHRASES)
    np.testing.assert_array_equal(polyad.load(tmp_path / "model").encode(PHRASES), expected)
    (actual,) = Workers(2, processes=True).map(operator.methodcaller("encode", PHRASES), [model])
    np.testing.assert_allclose(actual, expected, atol=1e-6)

    registry._registered_classes.clear()
    with pytest.raises(ModelError, match=r"entry-point group polyad\.compositions.*register_composition"):
        polyad.load(tmp_path / "model")
    with pytest.raises(ModelError, match="dilation:Dilation is not registered"):
        model.save(tmp_path / "unregistered")


def test_entry_point_in_cli_and_workers(dilation, install_entry_point, sample_corpus, tmp_path):
    def run_command(*arguments):
        command = [sys.executable, "-m", "polyad", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    install_entry_point("dilation = dilation:Dilation")
    directory = tmp_path / "model"
    run_command(
        "train", sample_corpus, "-o", directory, "--recipe", tmp_path / "dilation.toml", "--workers", 2
    )
    output = run_command("substitutes", "dog bites man", "--model", directory, "--json")
    (model,) = Workers(2, processes=True).map(polyad.load, [directory])
    assert isinstance(model.composition, dilation.Dilation)
    assert model.substitutes("dog bites man")[0][0] in json.loads(output.splitlines()[0]).values()
    model.save(tmp_path / "copy")  # this process has not loaded the entry point
    assert polyad.load(tmp_path / "copy").composition.stretch == 4


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["mine = absent_module:Mine"], "Cannot load the entry point mine = absent_module:Mine"),
        (["mine = pathlib:Path"], "must be a subclass of Composition"),
        (["mine = a:Mine", "mine = b:Mine"], "both a:Mine and b:Mine"),
    ],
)
def test_invalid_entry_point(lines, message, install_entry_point):
    for index, line in enumerate(lines):
        install_entry_point(line, f"plugin{index}")
    with pytest.raises(ModelError, match=message):
        registry.get_composition_class("mine")


def test_built_in_skips_entry_points(latent_model, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_list_entry_points", lambda: pytest.fail("entry points were scanned"))
    latent_model.save(tmp_path / "model")
    assert isinstance(polyad.load(tmp_path / "model").composition, Latent)


@dataclass(frozen=True, eq=False)
class External(Pointwise):
    pass


class Undecorated(Pointwise):
    scale: float


@pytest.mark.parametrize(
    ("name", "composition_class", "message"),
    [
        ("default", External, "built in"),
        ("selectional", External, "built in"),
        ("", External, "non-empty string"),
        ("mine", dict, "subclass of Composition"),
        ("mine", Composition, "defines `space` and `compose`"),
        ("mine", Undecorated, "@dataclass"),
    ],
)
def test_invalid_registration(name, composition_class, message):
    with pytest.raises(SettingsError, match=message):
        polyad.register_composition(name, composition_class)
