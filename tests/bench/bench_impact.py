import torch
from literal_clstm import literal
from timing import process, timed

from surfpipe.impact.clstm import CLSTM
from surfpipe.impact.synthetic import Look, campaign
from surfpipe.impact.training import Settings, train
from surfpipe.learn.device import choose_device, has_bfloat16, mixed_precision
from surfpipe.learn.metrics import r2
from surfpipe.learn.plan import Compute

LOOKS = {
    "demo": Look(),
    "bright water": Look(200, 0.26, 60, 180, 0.2, 8),
    "dim, mirrored": Look(128, 0.38, 120, 80, 0.5, 6, True),
    "clear water with a dark outline": Look(192, 0.33, 190, 175, 0.4, 4, outline=0.7),
}


def _scores(data, **settings):
    seconds, model = timed(lambda: train(data, Settings(**settings), Compute(jobs=2)))
    scores = model.scores.query("model != 'mean'")
    return f"R² {scores['r2'].round(3).tolist()}, coverage {scores['coverage'].round(2).tolist()}, {seconds:.0f} s"


def looks(folder):
    """synthetic: cross-validated scores of kriging from frames alone"""
    for name, look in LOOKS.items():
        data, exact = campaign(200, look)
        yield f"{name}: {_scores(data, inputs=['frames'])}"
    yield f"the generator: {[round(r2(data.runs[name].to_numpy(), exact[name].to_numpy()), 3) for name in exact]}"
    process("impact-train demo -o c.npz", folder, 1)
    yield f"the command on the demo: {process('impact-train c.npz --inputs frames', folder, 1)[0]:.1f} s"


def networks(folder):
    """synthetic: the paper's networks on the demo look"""
    data = campaign(200, Look())[0]
    for kind in ("mlp", "clstm"):
        yield f"{kind}: {_scores(data, kind=kind)}"


def step(folder):
    """a cLSTM training step on four runs at 650 px"""
    device = choose_device()
    network, frames = CLSTM().to(device), torch.rand(4, 2, 650, 650, device=device) * 2 - 1
    optimiser = torch.optim.Adam(network.parameters(), fused=True)

    def take(forward, is_mixed=False):
        with mixed_precision(device, True) if is_mixed else torch.enable_grad():
            loss = forward(frames).float().square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    plain, exact = timed(lambda: take(lambda x: literal(network, x)), 8)[0], timed(lambda: take(network), 8)[0]
    yield f"{device}: literal {plain * 250:.0f} ms a run, ours {exact * 250:.0f} ms, {plain / exact:.2f} times as fast"
    if has_bfloat16(device):
        yield f"with bfloat16: {plain / timed(lambda: take(network, True), 8)[0]:.2f} times"


BENCHMARKS = [looks, networks, step]
