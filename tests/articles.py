"""Both articles' formulas under plain torch autograd, sharing no code with the package."""

import math

import numpy as np
import torch


def composite_exponential(x, center, width, k):
    return k ** (-1 + torch.exp(-((x - center) ** 2) / (2 * width**2)))


def log_ada_softmin(logs):
    lowest = logs.detach().amin(-1, keepdim=True)
    q = torch.where(lowest < 0, torch.ceil(690 / lowest).clamp(-1000, -1), -1000.0)
    return (torch.logsumexp(q * logs, -1) - math.log(logs.shape[-1])) / q[..., 0]


def fit(preset, X, y, epochs, k=2.0):
    """Train "ayatsk" or "adatsk" in X's dtype; returns the outputs on X and the loss curve."""
    x = torch.tensor((X - X.min(0)) / np.ptp(X, axis=0))
    targets = torch.tensor(y[:, None] == np.unique(y), dtype=x.dtype)
    (n_rows, n_features), n_classes = x.shape, targets.shape[1]
    center = torch.linspace(0, 1, 3, dtype=x.dtype)[:, None].repeat(1, n_features)
    width = torch.ones_like(center, requires_grad=True)
    weight = torch.zeros(3, n_classes, n_features, dtype=x.dtype, requires_grad=True)
    bias = torch.zeros(3, n_classes, dtype=x.dtype, requires_grad=True)

    if preset == "ayatsk":
        z, lambda_ = x, -math.log(n_features) / math.log(1 - 1 / k)
        trained = [center.requires_grad_(), width, weight, bias]
        optimizer = torch.optim.Adam(trained, 0.01 if n_features <= 1000 else 0.001)

        def rule_weights():
            degrees = composite_exponential(x[:, None], center, width, k)
            strengths = 1 - ((1 - degrees) ** lambda_).sum(-1) ** (1 / lambda_)
            return strengths / strengths.sum(1, keepdim=True)
    else:
        z = (x - x.mean(0)) / x.std(0, correction=0)
        trained = [center.requires_grad_(n_features <= 1000), weight, bias]
        optimizer = torch.optim.SGD(trained, min(0.1, 1 / (n_features + 1)))

        def rule_weights():
            return torch.softmax(log_ada_softmin(-((x[:, None] - center) ** 2)), 1)

    def outputs():
        by_rule = torch.einsum("nd,rcd->nrc", z, weight) + bias
        return (rule_weights()[..., None] * by_rule).sum(1)

    curve = []
    for _ in range(epochs):
        loss = ((outputs() - targets) ** 2).sum() / (2 * n_rows)
        curve.append(loss.item())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        return outputs().numpy(), curve
