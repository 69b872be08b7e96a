"""The default preset."""

import math

from fisplug.presets import Choice, Preset, Shape
from fisplug.standard.defuzzifiers import Softmax


def _rule_counts(shape: Shape) -> Choice[int]:
    """Those that the rows can tell apart, and that leave a system of moderate size."""
    per_rule = shape.n_features + 1
    most = 3 if shape.n_features > 2 * shape.n_rows else shape.n_rows // 3
    counts = [count for count in (3, 10, 30) if count <= most]
    counts += [100] * (shape.n_rows >= 1000 * per_rule)
    # A solve holds a few square matrices, which must not take much more memory than the table.
    largest = min(math.sqrt(1.5e6 + shape.n_rows * per_rule / 4), 2500)
    affordable = [count for count in counts if shape.n_rows <= 1800 or count * per_rule <= largest]
    return Choice((1, *affordable), default=3)


AUTO = Preset(
    description="The default: k-means rules and ridge consequents, tuned by leave-one-out error.",
    scaling="relevance",
    membership="gaussian",
    tnorm="geometric_mean",
    defuzzifier=Choice((Softmax(1.0), Softmax(4.0)), default=Softmax(4.0)),
    n_sets=_rule_counts,
    init="kmeans",
    solver="discriminant",
    train_antecedents=False,
    # These count only if gradient steps are asked for. Adam moves every weight by about the rate,
    # and an output adds up D of those moves.
    learning_rate=lambda shape: min(0.02, 1 / shape.n_features),
    epochs=100,
)
