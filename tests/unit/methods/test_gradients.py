import numpy as np
import pandas as pd
import pytest
import torch
from captum import attr
from torch import nn

from xai_audit import InputError, audit
from xai_audit.settings.study import GRADIENT_METHODS

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
ROWS = torch.tensor(X.to_numpy()[:5], requires_grad=True)


def network(*end):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2), *end).double()


@pytest.mark.parametrize("end", [(), (nn.Softmax(1),)])
def test_each_equals_captums_own_call(end, tmp_path):
    def log_odds(x):
        return network()(x).diff()[:, 0]

    many = {"samples": 3000}
    methods = [{"name": "smoothgrad"} | many, {"name": "gradient_shap"} | many]
    methods += ["saliency", "input_x_gradient", "integrated_gradients"]
    settings = {"methods": methods, "metrics": [], "folds": 1, "explain_rows": "all"}
    audit(network(*end), X[:5], background=X, budget=10**4, **settings).save(tmp_path)
    typical, background = (
        torch.tensor(X.quantile(0.5, interpolation="lower").to_numpy()[None]),
        torch.tensor(X.to_numpy()),
    )
    spread, tunnel = 0.5 * background.std(0), attr.NoiseTunnel
    scaled = tunnel(attr.Saliency(lambda z: log_odds(z * spread)))
    expected = {
        "saliency": attr.Saliency(log_odds).attribute(ROWS),
        "input_x_gradient": attr.InputXGradient(log_odds).attribute(ROWS),
        "integrated_gradients": attr.IntegratedGradients(log_odds).attribute(
            ROWS, typical, n_steps=32
        ),
        "smoothgrad": scaled.attribute(ROWS / spread, nt_samples=3000, stdevs=1.0) / spread,
        "gradient_shap": attr.GradientShap(log_odds).attribute(ROWS, background, 3000),
    }
    for method, wanted in expected.items():
        (file,) = tmp_path.glob(f"explanations/{method}/*/rows.csv")
        found = pd.read_csv(file).sort_values("row")[list(X)]
        sampled = method in ("smoothgrad", "gradient_shap")
        within = (0.08 if sampled else 1e-6) * wanted.abs().max().item()
        np.testing.assert_allclose(found, wanted.detach(), atol=within, err_msg=method)


def test_a_torch_model_of_a_table_gets_them_by_default():
    result = audit(network(), X, folds=2, budget=50_000, groups={"cd": ["c", "d"]})
    assert set(GRADIENT_METHODS) <= set(result.importance.method)
    rows = result.standings.query("question == 'rows'").set_index("method").value
    assert rows["integrated_gradients"] > 80 and "saliency" not in rows


def test_a_module_without_gradients_is_told_so():
    class Steps(nn.Module):
        def forward(self, x):
            return x.detach().sum(dim=1)

    with pytest.raises(InputError, match="saliency needs a PyTorch model that has gradients"):
        audit(Steps(), X, methods=["saliency"])
