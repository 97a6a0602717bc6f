"""The weighted contextual feature modules: understanding (Eq 5 to 8), answering (Eq 9 and 10)."""

from typing import NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from convqa.awcf.context import ImageContext, ImageFeatures, QuestionContext, QuestionFeatures


class Config(BaseModel, frozen=True, extra="forbid"):
    answers: int
    inputs: int = 768
    hidden: int = 96
    width: int = 512  # k
    dropout: float = 0.15
    question_context: bool = True  # False: the paper's first ablation, with no v_con
    image_context: bool = True  # False: its second, with no D^I_con


class Understanding(NamedTuple):
    question: QuestionFeatures
    alpha: Tensor  # α12, (B, n·n)
    image: Tensor  # G^I, (B, k)

    def row(self, index: int) -> "Understanding":
        """As a batch of one."""
        question = QuestionFeatures._make(part[index, None] for part in self.question)
        return Understanding(question, self.alpha[index, None], self.image[index, None])


def convolve(a: Tensor, b: Tensor) -> Tensor:
    """Eq 10: circular convolution along the last axis."""
    spectrum = torch.fft.rfft(a.float()) * torch.fft.rfft(b.float())
    result: Tensor = torch.fft.irfft(spectrum, a.shape[-1])
    return result


class AWCF(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.image = ImageContext(config.inputs, config.hidden, config.width)
        self.question = QuestionContext(config.inputs, config.hidden, config.width, config.dropout)
        # Logits of γ1, γ3 and γ5. γ2, γ4 and γ6 are one minus them.
        self.gamma_logits = nn.Parameter(torch.zeros(3))
        self.classify = nn.Sequential(
            nn.LayerNorm(config.width),
            nn.Dropout(config.dropout),
            nn.Linear(config.width, config.answers),
        )
        # Both sides start near an impulse, so convolving passes each on instead of scrambling it.
        for _, norm in (
            self.image.to_cells,
            self.image.to_context,
            self.question.to_whole,
            self.question.to_stressed,
        ):
            assert isinstance(norm, nn.LayerNorm)
            norm.bias.data[0] = config.width**0.5

    def understand(
        self, image: ImageFeatures, question: QuestionFeatures, bias: Tensor | float = 0
    ) -> Understanding:
        """`image` holds one photo, or one for each question. `bias` (B, n·n) pins a region."""
        gamma1, gamma3, _ = self.gamma_logits.sigmoid()

        def attention(vector: Tensor) -> Tensor:
            match = (vector[:, None] @ image.cells.mT)[:, 0].float()
            return torch.softmax(match * self.config.width**-0.5 + bias, -1)

        alpha = attention(question.whole)  # Eq 5
        if self.config.question_context:
            alpha = gamma1 * alpha + (1 - gamma1) * attention(question.stressed)  # Eq 6 and 7
        attended = (alpha[:, None] @ image.cells)[:, 0]  # W^I
        if self.config.image_context:
            attended = gamma3 * image.context + (1 - gamma3) * attended  # Eq 8
        return Understanding(question, alpha, attended)

    def gamma5(self, gate: Tensor | float = 0) -> Tensor:
        """The learned γ5, moved by a gate's output."""
        return (self.gamma_logits[2] + gate).sigmoid()

    def forward(self, understood: Understanding, gamma5: Tensor | float) -> Tensor:
        """(B, answers): the logits that the last softmax takes. `gamma5` is one value, or (B, 1)."""
        question = understood.question.whole
        if self.config.question_context:
            question = gamma5 * understood.question.stressed + (1 - gamma5) * question  # Eq 9
        logits: Tensor = self.classify(convolve(understood.image, question))
        return logits
