import pytest
import torch

from convqa.awcf.gate import Gate, pull
from convqa.awcf.grid import coverage
from convqa.awcf.mdlstm import MDLSTM
from convqa.awcf.model import AWCF, Config, convolve
from convqa.geometry import Box


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def tiny(**settings):
    return AWCF(Config(answers=7, inputs=10, hidden=6, width=16, **settings)).eval()


def understood(model, bias=0):
    question = model.question(torch.randn(2, 5, 10), torch.tensor([5, 4]))
    return model.understand(model.image(torch.randn(2, 3, 3, 10)), question, bias)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (4, 4), (2, 5), (5, 3)])
def test_mdlstm_equals_a_cell_by_cell_loop(rows, columns):
    lstm, grid = MDLSTM(3, 4), torch.randn(2, rows, columns, 3)
    hidden, memory = {}, {}
    zero = torch.zeros(2, 4)
    for i in range(rows):
        for j in range(columns):
            neighbours = torch.cat([hidden.get((i - 1, j), zero), hidden.get((i, j - 1), zero)], 1)
            gates = lstm.cell.from_input(grid[:, i, j]) + lstm.cell.from_neighbours(neighbours)
            write, above, left, show, new = gates.chunk(5, 1)
            memory[i, j] = (
                above.sigmoid() * memory.get((i - 1, j), zero) / 2
                + left.sigmoid() * memory.get((i, j - 1), zero) / 2
                + write.sigmoid() * new.tanh()
            )
            hidden[i, j] = show.sigmoid() * memory[i, j].tanh()
    for fast, slow in zip(lstm(grid), (hidden, memory), strict=True):
        torch.testing.assert_close(fast.flatten(1, 2), torch.stack(list(slow.values()), 1))


@pytest.mark.parametrize("k", [7, 16])
def test_fft_equals_direct_circular_convolution(k):
    a, b = torch.randn(2, k)
    direct = torch.stack([sum(a[m] * b[(n - m) % k] for m in range(k)) for n in range(k)])
    torch.testing.assert_close(convolve(a, b), direct)


def test_a_gradient_reaches_every_gamma_and_every_weight():
    model = tiny()
    model(understood(model), model.gamma5())[:, 0].sum().backward()
    assert model.gamma_logits.grad.abs().min() > 0
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())


@pytest.mark.parametrize(
    ("ablation", "used"),
    [("question_context", [False, True, False]), ("image_context", [True, False, True])],
)
def test_an_ablation_removes_its_gammas(ablation, used):
    model = tiny(**{ablation: False})
    model(understood(model), model.gamma5())[:, 0].sum().backward()
    assert (model.gamma_logits.grad != 0).tolist() == used


def test_a_pin_draws_alpha_and_alpha_sums_to_one():
    bias = torch.full((2, 9), -20.0)
    bias[:, 4] = 0
    alpha = understood(tiny(), bias).alpha
    torch.testing.assert_close(alpha.sum(1), torch.ones(2))
    assert alpha[:, 4].min() > 0.99


def test_padding_changes_nothing():
    model, tokens = tiny(), torch.randn(2, 6, 10)
    together = model.question(tokens, torch.tensor([6, 4]))
    alone = model.question(tokens[1:, :4], torch.tensor([4]))
    torch.testing.assert_close(together.whole[1:], alone.whole)
    torch.testing.assert_close(together.stressed[1:], alone.stressed)


def test_the_gate_leans_to_an_open_side_even_when_both_are():
    gate = Gate(2, 2)
    rival = [[1.0, 2.0]]
    region, phrase = gate(rival, []), gate([], rival)
    assert region < gate([], []) == 0 < phrase
    assert gate(rival, rival).abs() == max(-region, phrase)


def test_the_strongest_rival_opens_a_side():
    gate, rivals = Gate(2, 2), [[1.0, 2.0], [-3.0, 0.5]]
    torch.testing.assert_close(gate(rivals, []), min(gate([rival], []) for rival in rivals))


def test_the_gap_equals_the_calibrators_probability():
    logits = torch.linspace(-4, 4, 9)
    torch.testing.assert_close(2 * pull(logits).sigmoid() - 1, logits.sigmoid())


def test_coverage_is_row_by_row():
    assert coverage(Box(0.5, 0, 1, 0.25), 2).tolist() == [0, 0.5, 0, 0]
