"""The two-dimensional LSTM of Graves and Schmidhuber, with a forget gate for each direction."""

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

State = tuple[Tensor, Tensor]  # hidden, memory


class Cell(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(inputs, 5 * hidden)
        self.from_neighbours = nn.Linear(2 * hidden, 5 * hidden, bias=False)

    def forward(self, drive: Tensor, above: State, left: State) -> State:
        """`drive` is `from_input` of this cell's input."""
        gates = drive + self.from_neighbours(torch.cat([above[0], left[0]], -1))
        hidden = gates.shape[-1] // 5
        write, keep_above, keep_left, show = gates[..., :-hidden].sigmoid().chunk(4, -1)
        # Halved, because two full forget gates would double the memory at every step.
        kept = (keep_above * above[1] + keep_left * left[1]) / 2
        memory = kept + write * gates[..., -hidden:].tanh()
        return show * memory.tanh(), memory


class MDLSTM(nn.Module):
    """Scans from the top left corner; cell (i, j) follows (i − 1, j) and (i, j − 1)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.cell = Cell(inputs, hidden)

    def forward(self, grid: Tensor) -> State:
        """(P, rows, columns, inputs) -> hidden and memory, each (P, rows, columns, hidden).

        The cells of an anti-diagonal do not depend on each other, so each is one step.
        """
        photos, rows, columns, _ = grid.shape
        diagonal_of = (torch.arange(rows)[:, None] + torch.arange(columns)).flatten()
        order = diagonal_of.argsort(stable=True)
        drives = self.cell.from_input(grid.flatten(1, 2)[:, order])
        state = (drives.new_zeros(photos, 0, self.hidden),) * 2
        states = []
        for index, drive in enumerate(drives.split(diagonal_of.bincount().tolist(), 1)):
            edges = (0, 0, int(index < columns), int(index < rows))  # zeros beyond the grid
            hidden, memory = (F.pad(part, edges) for part in state)
            state = self.cell(
                drive, (hidden[:, :-1], memory[:, :-1]), (hidden[:, 1:], memory[:, 1:])
            )
            states.append(state)
        back = order.argsort()
        hidden, memory = (
            torch.cat(parts, 1)[:, back].unflatten(1, (rows, columns))
            for parts in zip(*states, strict=True)
        )
        return hidden, memory
