import subprocess
import sys
import time

import pytest
import torch

from xai_audit.networks.devices import Batches, move_if_it_runs, quick_kernels
from xai_audit.support.parallel import thread_map

AUDIT = """
import numpy, torch, xai_audit
from torch.backends import cuda, cudnn, mkldnn

def settings():
    found = [torch.get_num_threads()]
    found += [one.fp32_precision for one in (cuda.matmul, mkldnn.matmul, cudnn.conv, cudnn.rnn)]
    for older in (torch.get_float32_matmul_precision, lambda: cudnn.allow_tf32):
        try:
            found.append(older())
        except RuntimeError:
            found.append("mixed")
    return found

torch.set_num_threads(3)
x = numpy.random.default_rng(0).normal(size=(200, 2))
for choice in (
    "",
    "torch.set_float32_matmul_precision('medium')",
    "cudnn.conv.fp32_precision = 'ieee'",
):
    exec(choice)
    before = settings()
    xai_audit.audit(torch.nn.Linear(2, 1), x, x[:, 0], methods=["drop_mean"], progress=False)
    assert settings() == before, (choice, before, settings())
"""


def test_an_audit_leaves_torchs_settings_as_it_found_them():
    subprocess.run([sys.executable, "-c", AUDIT], check=True)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (torch.nn.Conv2d(4, 6, 1, stride=2), (2, 4, 8, 8)),
        (torch.nn.Conv2d(4, 6, 1), (2, 4, 8, 8)),
        (torch.nn.Linear(4, 6), (2, 5, 3, 4)),
    ],
)
def test_layers_go_to_onednn_and_give_torchs_own_numbers_and_gradients(layer, shape):
    x = torch.randn(shape).contiguous(memory_format=torch.channels_last).requires_grad_()
    with torch.profiler.profile() as profile, quick_kernels(torch.device("cpu")):
        found = layer(x).relu_()
    assert any("mkldnn" in event.name for event in profile.events())
    expected = layer(x).relu()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.square().sum(), x) for y in (found, expected))
    )


def test_a_module_that_runs_on_the_device_moves_there():
    module, meta = torch.nn.Linear(2, 1), torch.device("meta")
    assert move_if_it_runs(module, meta, torch.ones(1, 2)) == meta == module.weight.device


def test_threads_do_not_take_each_others_memory_on_a_gpu():
    batches, running = Batches(torch.device("cuda"), 1), []

    def work(batch):
        if running:
            raise torch.OutOfMemoryError
        running.append(batch)
        time.sleep(0.01)
        return running.pop()

    assert thread_map(lambda n: batches.map(work, [[n]]), range(4), 4) == [[0], [1], [2], [3]]
