"""PyTorch at its best settings: channels-last, tuned, with TF32 and a fused optimizer."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.gpu.cases import LEARNING_RATE, MOMENTUM, Case, Runner
from benchmarks.gpu.networks import seeded


def prepare(case: Case, folder: Path, on_gpu: bool, settings: str) -> Runner:
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    device, dtype = "cuda" if on_gpu else "cpu", getattr(torch, case.precision)
    batch = np.load(folder / "batch.npz")
    data, labels = (torch.from_numpy(batch[name]).to(device) for name in ("data", "labels"))
    network = seeded(case).to(device).train(case.trains)
    if case.network == "lstm":
        data = data.long()
    else:
        network = network.to(memory_format=torch.channels_last)
        data = data.contiguous(memory_format=torch.channels_last)
    if not case.trains:
        network, data = network.to(dtype), data.to(dtype)
    optimizer = torch.optim.SGD(network.parameters(), LEARNING_RATE, MOMENTUM, fused=True)
    if settings == "compiled":
        network = torch.compile(network, mode="reduce-overhead")
    scores = torch.empty(0)

    def forward() -> Tensor:
        with torch.autocast(device, dtype, enabled=case.trains and dtype != torch.float32):
            return network(data)

    def step() -> None:
        nonlocal scores
        optimizer.zero_grad()
        result = forward()
        torch.nn.functional.cross_entropy(result.float(), labels).backward()
        optimizer.step()
        scores = result.detach()

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def infer() -> None:
        nonlocal scores
        scores = forward()

    def used_bytes() -> int:
        free, total = torch.cuda.mem_get_info()
        return int(total - free)

    return Runner(
        f"PyTorch {torch.__version__}, {settings}",
        step if case.trains else infer,
        torch.cuda.synchronize if on_gpu else lambda: None,
        lambda: scores.float().softmax(-1).cpu().numpy(),
        used_bytes,
    )
