"""From a data frame to rules, a plot, a saved file and an ONNX prediction."""

import onnxruntime
from sklearn.datasets import load_wine

import fisplug
from fisplug.plots import FuzzySetsDisplay

X, y = load_wine(return_X_y=True, as_frame=True)
trained = fisplug.TSKClassifier("dg-tsk").fit(X, y)
print(trained.rules())
FuzzySetsDisplay.from_estimator(trained, X).figure_.savefig("sets.png")

fisplug.save(trained, "wine.fisplug")
model = fisplug.load("wine.fisplug")

fisplug.to_onnx(model, "wine.onnx")
label, probabilities = onnxruntime.InferenceSession("wine.onnx").run(None, {"X": X.to_numpy()})
print(f"ONNX agrees on {(label == trained.predict(X)).mean():.0%} of the rows.")
