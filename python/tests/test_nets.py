import pytest
import torch
from safetensors.torch import load_file

import inarow
from inarow import Engine, Position
from inarow._torch import packing, probes, script
from own_nets import Small, TwoHeaded, are_equal

POSITIONS = {
    "connect4": ["", "4453", "44444433"],
    "renju": ["", "h8i9j9i7i8g8j7j8h9"],
    "mnk:width=5,height=3,k=3": ["a1c2"],
}


@pytest.mark.parametrize("game", POSITIONS)
@pytest.mark.parametrize("kind", [inarow.nn.LineNet, inarow.nn.PlainNet])
def test_a_net_its_trace_and_its_file_all_give_the_librarys_answers(kind, game):
    net = probes.shaken(kind(game, blocks=5, channels=16))
    net.save("net.safetensors")
    assert are_equal(inarow.nn.load("net.safetensors"), net)
    ours = Engine("net:model=net.safetensors,sims=0,precision=f32", game)
    positions = [Position(game, moves) for moves in POSITIONS[game]]
    planes = torch.stack([torch.from_numpy(position.planes()) for position in positions])
    traced = script.jit("trace", net, probes.sample(game, 1))
    for logits, wdl in [net(planes), traced(planes), net.heads(net.trunk(planes), planes)]:
        for row, position in enumerate(positions):
            analysis = ours.analyze(position)
            win, _, loss = wdl[row].softmax(0).tolist()
            assert win - loss == pytest.approx(analysis.value, abs=2e-4)
            best = logits[row][torch.from_numpy(position.legal_mask())].softmax(0).max().item()
            assert best == pytest.approx(analysis.candidates[0].prior, abs=2e-4)


def test_the_line_nets_gradient_is_that_of_its_dense_form():
    net = probes.shaken(inarow.nn.LineNet("connect4", blocks=2, channels=16)).double()
    planes = probes.sample("connect4", 8).double()
    gradients = []
    for route in [net, script.jit("trace", net, planes)]:
        total = sum(output.square().sum() for output in route(planes))
        gradients.append(torch.autograd.grad(total, list(net.parameters())))
    torch.testing.assert_close(*gradients)


def test_only_a_net_that_answers_as_ours_does_plays_in_int8():
    class Changed(inarow.nn.LineNet):
        def heads(self, trunk, planes):
            policy, value = super().heads(trunk, planes)
            return policy, 2 * value

    assert probes.fits_a_model_file(TwoHeaded(), "connect4")
    for net in [Changed("connect4"), inarow.nn.PlainNet("connect4", channels=20), Small()]:
        assert not probes.fits_a_model_file(net, "connect4")
    with pytest.raises(ValueError, match="cannot play gomoku"):
        Engine(TwoHeaded(), "gomoku")


def test_a_plain_net_with_a_forward_of_its_own_can_be_scripted():
    class Own(inarow.nn.PlainNet):
        def forward(self, planes):
            return self.heads(self.trunk(planes), planes)

    net, planes = Own("connect4", blocks=2, channels=16), probes.sample("connect4", 3)
    torch.testing.assert_close(script.jit("script", net)(planes), net(planes))


def test_the_parameters_have_the_names_and_order_that_stored_runs_hold():
    layers = {
        inarow.nn.LineNet: {"stem": (16, 32), "blocks.0.lines": (11, 16, 16)},
        inarow.nn.PlainNet: {"stem": (16, 32, 3, 3), "blocks.0.conv1": (16, 16, 3, 3)},
    }
    for (kind, shapes), last in zip(layers.items(), ["mix", "conv2"], strict=True):
        state = kind("connect4", blocks=1, channels=16).state_dict()
        names = [*shapes, f"blocks.0.{last}", "policy", "value.hidden", "value.out"]
        assert list(state) == [f"{name}.{part}" for name in names for part in ["weight", "bias"]]
        assert {name: state[f"{name}.weight"].shape for name in shapes} == shapes


def test_state_of_any_type_comes_back_and_safetensors_reads_it(tmp_path):
    tensors = {name: torch.arange(6).view(2, 3).T.to(kind) for name, kind in packing.TYPES.items()}
    tree = {**tensors, "scalar": torch.tensor(2**40), "empty": torch.ones(0, 2), 3: (None, [1e-8])}
    del tree["C64"]
    (tmp_path / "state").write_bytes(packing.pack(tree))
    back, _ = packing.unpack((tmp_path / "state").read_bytes())
    assert back.pop(3) == tree.pop(3)
    torch.testing.assert_close(back, tree)
    torch.testing.assert_close(load_file("state"), tree)
    with pytest.raises(TypeError, match="state/hook is a function"):
        packing.pack({"state": {"hook": are_equal}})


def test_a_pickle_is_never_loaded():
    torch.save(Small().state_dict(), "weights.safetensors")
    with pytest.raises(ValueError, match="weights.safetensors: it is a PyTorch file"):
        inarow.nn.load_weights(Small(), "weights.safetensors")


def test_a_board_with_no_cell_in_focus_has_a_value_too():
    planes = probes.sample("connect4", 3)
    planes[1] = 0
    net = probes.shaken(inarow.nn.LineNet("connect4", blocks=1, channels=16))
    torch.testing.assert_close(net(planes), script.jit("trace", net, planes)(planes))
