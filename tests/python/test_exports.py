"""The exported C and ONNX predict what the library does."""

import ctypes
import json
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import keepfit
from keepfit import KeepfitClassifier, KeepfitRegressor

HOSTILE = ["*/ int broken; /*", 'quote" \\ ??/', "</svg><script>", "caf\u00e9 %s\nline"]
SMALL = {"effort": "fast", "max_networks": 4, "n_jobs": 1, "categorical": ["code"]}
MISSING = {"missing": ["-999"]}

ESTIMATORS = {
    "squared": KeepfitRegressor(**SMALL, settings=MISSING),
    "poisson": KeepfitRegressor(**SMALL, loss="poisson", settings=MISSING | {"depth": 1}),
    "mann": KeepfitRegressor(
        **SMALL, preset="mann", settings=MISSING | {"epochs": 20, "categories": "label"}
    ),
    "classes": KeepfitClassifier(**SMALL, settings=MISSING),
    "drifted": KeepfitRegressor(**SMALL, settings=MISSING),
    "drifted, dated": KeepfitRegressor(**SMALL, loss="poisson", settings=MISSING),
    "drifted classes": KeepfitClassifier(**SMALL, settings=MISSING),
    "monotone drifted": KeepfitRegressor(**SMALL, increasing=[0, "large"], settings=MISSING),
    "dual": KeepfitRegressor(learner="dual", categorical=["code"], settings=MISSING),
    "dual classes": KeepfitClassifier(learner="dual", categorical=["code"], settings=MISSING),
}


def rows(count, seed, labels):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            HOSTILE[0]: random.normal(size=count),
            "label": random.choice(labels, count),
            "when": pd.to_datetime(random.integers(-1e9, 2e9, count), unit="s"),
            "large": 1e9 + random.uniform(0, 50, count),
            "code": random.integers(10, 14, count).astype(float),
            "constant": 1.0,
        }
    )
    y = X[HOSTILE[0]] + X["label"].str.len() / 9 + np.sin(X["when"].dt.month) + X["code"] % 2
    y += X["when"].dt.day_of_week / 4 + X["when"].dt.hour / 12 + (X["large"] - 1e9) / 25
    X.loc[::11, HOSTILE[0]] = np.nan
    X.loc[::13, "label"] = None
    X.loc[::29, "label"] = "?"
    X.loc[::17, "when"] = pd.NaT
    X.loc[::19, ["large", "code"]] = -999
    return X, (y - y.min()).rename("y")


def drifted_rows(seed, classifies, dated):
    """A small batch for the fast layer, with a new category. Dated rows lie after all others."""
    X, y = rows(40, seed, [*HOSTILE, "new"][1:])
    X["when"] += pd.Timedelta(days=40_000 * dated)
    y = 1.5 * y + X["label"].eq(HOSTILE[1]) + X["label"].eq("new")
    return X, pd.qcut(y, [0, 0.1, 0.3, 1], [HOSTILE[0], "y", "z"]).astype(str) if classifies else y


@pytest.fixture(scope="module", params=ESTIMATORS)
def model_and_rows(request):
    """The update brings a category and a class, and the rows hold values that neither batch had."""
    name, model = request.param, ESTIMATORS[request.param]
    for seed, classes in enumerate([["y", "z"], [HOSTILE[0], "y", "z"]]):
        X, y = rows(400, seed, HOSTILE[: 3 + seed])
        y = pd.qcut(y, len(classes), classes).astype(str) if "classes" in name else y
        model = model.partial_fit(X, y) if seed else model.fit(X, y)
    for seed in range(10, 18) if "drifted" in name else ():
        model.partial_fit(*drifted_rows(seed, "classes" in name, "dated" in name))
    X, _ = rows(300, 2, [*HOSTILE, "new", "never seen"])
    X.loc[200:, "when"] += pd.Timedelta(days=40_000)
    X.loc[1:3, HOSTILE[0]] = [-1e300, 40, 1e300]
    X.loc[4:5, ["code", "constant"]] = [[99, np.nan], [np.nan, 7]]
    return model, X


def numbers_of(column):
    if column.dtype.kind == "M":
        return (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    return column.to_numpy(float)


def assert_predicts_alike(model, X, found):
    classifies = hasattr(model, "predict_proba")
    expected = model.predict_proba(X) if classifies else model.predict(X)[:, None]
    assert expected.std(axis=0).min() > 0.05
    scale = 1 if classifies else expected.std()
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * scale)


def compiled(model, folder, *flags):
    model.export(folder / "model.c", "c")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
    command = ["cc", *strict, *flags, "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "model.so"))


def names_in(library, symbol):
    names = ctypes.cast(library[symbol], ctypes.POINTER(ctypes.c_char_p))
    count = next(index for index in range(100) if names[index] is None)
    return [name.decode() for name in names[:count]]


def test_c(model_and_rows, tmp_path):
    model, X = model_and_rows
    library = compiled(model, tmp_path)
    columns, classes = names_in(library, "keepfit_columns"), names_in(library, "keepfit_classes")
    assert columns == list(X)
    numbers = np.column_stack([numbers_of(X["code" if name == "label" else name]) for name in X])
    numbers[:, columns.index("label")] = np.nan
    found = np.empty((len(X), len(classes) or 1))
    for row, label in enumerate(X["label"]):
        texts = (ctypes.c_char_p * len(columns))()
        texts[columns.index("label")] = label.encode() if isinstance(label, str) else None
        library.keepfit_predict(numbers[row].ctypes, texts, found[row].ctypes)
    assert_predicts_alike(model, X, found[:, np.argsort(classes)] if classes else found)


def test_c_takes_another_prefix_and_allocates_nothing(make_rows, quick, tmp_path):
    model = KeepfitRegressor(**quick, max_networks=1).fit(*make_rows())
    library = compiled(model, tmp_path, "-DKEEPFIT_NAME(name)=price_##name")
    library.price_predict(None, None, out := (ctypes.c_double * 1)())
    assert out[0] == pytest.approx(model.predict_one([None] * 4), abs=1e-5)
    listed = subprocess.check_output(["nm", "-D", tmp_path / "model.so"], text=True)
    assert "price_columns" in listed
    assert "alloc" not in listed
    assert "keepfit" not in listed


def test_onnx(model_and_rows, tmp_path):
    model, X = model_and_rows
    onnx.checker.check_model(model.to_onnx(tmp_path / "model.onnx"), full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    assert names["texts"] == ["label", "code"]
    assert names.get("classes", []) == list(getattr(model, "classes_", []))
    codes = ["" if np.isnan(code) else f"{code:.0f}" for code in X["code"]]
    inputs = {
        "numbers": np.column_stack([numbers_of(X[name]) for name in names["numbers"]]),
        "texts": np.column_stack([X["label"].fillna("").to_numpy(object), codes]),
    }
    assert_predicts_alike(model, X, session.run(None, inputs)[0])


def test_a_graph_says_whether_it_has_a_fast_layer(model_and_rows, request, tmp_path):
    name, model = request.node.callspec.params["model_and_rows"], model_and_rows[0]
    model.export(tmp_path / "graph.json", "graph")
    new = json.loads((tmp_path / "graph.json").read_text())
    if "drifted" in name:
        assert new["fading"]["networks"]
    if "dated" in name:
        assert new["fading"]["fade"]["rate"] > 0
    if name in ("mann", "dual", "dual classes"):
        assert "fading" not in new


def test_onnx_of_a_matrix_with_raw_inputs(make_rows):
    X, y = make_rows()
    X = X[["a", "b"]].to_numpy()
    model = KeepfitRegressor(learner="dual", settings={"dual_inputs": "raw"}).fit(X, y)
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    assert_predicts_alike(model, X, session.run(["prediction"], {"numbers": X})[0])


def test_slim_predicts_the_same_and_cannot_be_updated(make_rows, quick, saved, tmp_path):
    X, y = make_rows()
    model = KeepfitRegressor(**quick).fit(X, y)
    model.export(tmp_path / "slim.kf", "slim")
    slim = keepfit.load(tmp_path / "slim.kf")
    assert len(saved(slim)) < len(saved(model))
    np.testing.assert_array_equal(slim.predict(X), model.predict(X))
    np.testing.assert_array_equal(slim.predict_interval(X), model.predict_interval(X))
    assert slim.explain(X[:20]).report["background"] == "data"
    with pytest.raises(Exception, match="slim model has no memory"):
        slim.partial_fit(X, y)


def test_learnpp_says_why_it_is_not_exported(make_rows):
    model = KeepfitClassifier(learner="learnpp", settings={"learnpp_networks": 2})
    with pytest.raises(Exception, match="only be exported as slim"):
        model.fit(*make_rows(classes=["low", "high"])).to_onnx()


LABELS = ["Shop 19", "İzmir", "Na", "12", "3.1", "3.10", "1500", "0.25", "AA", "Aa", "true"]
MET = ["sHOP 19", " 12.00 ", "izmir", "UNKNOWN ", "-9.0"]
LIKELY = ["shop 19", "SHOP 19", "1500.0", "NA", "", "unknown", "aa", "never seen", "na"]
OTHERS = ["\uff33hop\u00a0 19", "IZMIR", "012", "1.5e3", "+12", "12E0", ".25", "3.100", "1", " ? "]


@pytest.fixture(scope="module")
def with_spellings(quick):
    cells = LABELS * 12
    model = KeepfitRegressor(**quick, categorical=["c"], missing=["unknown", -9, -99.9])
    model.fit({"c": cells + [None] * 12}, [*np.arange(len(cells)) % len(LABELS), *[20] * 12])
    return model.partial_fit({"c": MET}, [0, 3, 1, 20, 20])


def test_c_reads_a_category_as_predict_does(with_spellings, tmp_path):
    library, cells = compiled(with_spellings, tmp_path), LABELS + MET + LIKELY + OTHERS
    numbers = [12, 0.25, 3.1, float(np.float32(3.1)), -9, float(np.float32(-99.9)), 77]
    found = np.empty((len(cells) + len(numbers), 1))
    for row, cell in enumerate(cells):
        library.keepfit_predict(None, (ctypes.c_char_p * 1)(cell.encode()), found[row].ctypes)
    for row, number in enumerate(numbers, len(cells)):
        library.keepfit_predict((ctypes.c_double * 1)(number), None, found[row].ctypes)
    expected = [with_spellings.predict_one([cell]) for cell in cells + numbers]
    assert dict(zip(cells + numbers, found[:, 0], strict=True)) == pytest.approx(
        dict(zip(cells + numbers, expected, strict=True)), abs=1e-4
    )


def test_onnx_knows_the_spellings_that_the_model_has_met(with_spellings, tmp_path):
    with_spellings.save(tmp_path / "model.kf")
    exported = keepfit.load(tmp_path / "model.kf").to_onnx().SerializeToString()
    cells = LABELS + MET + LIKELY
    found = onnxruntime.InferenceSession(exported).run(None, {"texts": np.array([cells], object).T})
    assert_predicts_alike(with_spellings, {"c": cells}, found[0])


def test_turkish_letters_match_in_either_case(quick):
    towns = ["İzmir", "Ağrı", "kır", "kir"]  # noqa: RUF001
    model = KeepfitRegressor(**quick).fit({"town": towns * 20}, [0, 1, 2, 3] * 20)
    found = model.predict({"town": ["izmir", "İzmir".lower(), "IZMIR", "AĞRI", *towns[2:]]})
    assert found == pytest.approx([0, 0, 0, 1, 2, 3], abs=0.2)
