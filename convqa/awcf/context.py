"""Contextual feature extraction, for the photo (I-CFE, Eq 1 to 4) and for the question."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from convqa.awcf.mdlstm import MDLSTM, Cell


class ImageFeatures(NamedTuple):
    cells: Tensor  # D^I, (P, n·n, k)
    context: Tensor  # D^I_con, (P, k)


class QuestionFeatures(NamedTuple):
    whole: Tensor  # v_q, (B, k)
    stressed: Tensor  # v_con, (B, k)
    beta: Tensor  # (B, T)


class ContextAttention(nn.Module):
    """Eq 1 and 2: weigh the encoder's states by φ(the decoder's last state, each state)."""

    def __init__(self, last: int, each: int) -> None:
        super().__init__()
        self.from_last = nn.Linear(last, last, bias=False)
        self.from_each = nn.Linear(each, last)
        self.tau = nn.Linear(last, 1, bias=False)

    def forward(
        self, last: Tensor, states: Tensor, bias: Tensor | float = 0
    ) -> tuple[Tensor, Tensor]:
        tau = self.tau(torch.tanh(self.from_last(last)[:, None] + self.from_each(states)))
        weights = (tau[..., 0] + bias).softmax(-1)  # Eq 2
        return (weights[..., None] * states).sum(1), weights  # Eq 1


class ImageContext(nn.Module):
    def __init__(self, inputs: int, hidden: int, width: int) -> None:
        super().__init__()
        self.reduce = nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, 2 * hidden))
        self.encoder = MDLSTM(2 * hidden, hidden)
        self.decoder = MDLSTM(hidden, hidden)
        self.attention = ContextAttention(hidden, hidden)
        self.context_decoder = Cell(hidden, hidden)
        self.to_cells = nn.Sequential(nn.Linear(3 * hidden, width), nn.LayerNorm(width))
        self.to_context = nn.Sequential(nn.Linear(hidden, width), nn.LayerNorm(width))

    def forward(self, grid: Tensor) -> ImageFeatures:
        """`grid` is I, (P, n, n, inputs)."""
        reduced = self.reduce(grid)
        encoded, _ = self.encoder(reduced)
        decoded, memory = self.decoder(encoded)  # Eq 3
        summary, _ = self.attention(decoded[:, -1, -1], encoded.flatten(1, 2))
        above, left = ((decoded[:, i, j], memory[:, i, j]) for i, j in ((-2, -1), (-1, -2)))
        context, _ = self.context_decoder(
            self.context_decoder.from_input(summary), above, left
        )  # Eq 4
        # Each cell keeps its own features beside the scan's, which are far narrower than the paper's.
        cells = self.to_cells(torch.cat([decoded, reduced], -1))
        return ImageFeatures(cells.flatten(1, 2), self.to_context(context))


class QuestionContext(nn.Module):
    """The BLSTM encoder and its decoder. v_con = Σ β_t h_t, which the paper leaves undefined."""

    def __init__(self, inputs: int, hidden: int, width: int, dropout: float) -> None:
        super().__init__()
        self.reduce = nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, width), nn.GELU())
        self.encoder = nn.LSTM(width, hidden, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(2 * hidden, hidden, batch_first=True)
        self.attention = ContextAttention(hidden, 2 * hidden + width)
        self.to_whole = nn.Sequential(nn.Linear(hidden + width, width), nn.LayerNorm(width))
        self.to_stressed = nn.Sequential(nn.Linear(2 * hidden + width, width), nn.LayerNorm(width))

    def forward(self, tokens: Tensor, lengths: Tensor) -> QuestionFeatures:
        """`tokens` is (B, T, inputs), with a mark at each end that β passes over."""
        reduced = self.reduce(tokens)
        packed = pack_padded_sequence(reduced, lengths, batch_first=True, enforce_sorted=False)
        encoded, _ = self.encoder(packed)
        _, ((last,), _) = self.decoder(encoded)
        states = torch.cat([pad_packed_sequence(encoded, batch_first=True)[0], reduced], -1)
        place = torch.arange(tokens.shape[1])
        is_word = (place > 0) & (place < lengths[:, None] - 1)
        stressed, beta = self.attention(last, states, torch.where(is_word, 0, -1e4))
        mean = (reduced * (place < lengths[:, None])[..., None]).sum(1) / lengths[:, None]
        whole = self.to_whole(torch.cat([last, mean], -1))
        return QuestionFeatures(whole, self.to_stressed(stressed), beta)
