"""Answer reasoning (the paper's section 3.3). It is given words, never pixels."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from convqa.answers import Generation, spelt
from convqa.explain.telling import Telling
from convqa.models import hub
from convqa.runtime.torch_backend import HAS_BF16

MAX_ANSWER = 10  # tokens


def prompt(question: str, telling: Telling) -> str:
    """A telling without words or without a caption gives the paper's other two forms."""
    parts = {"Words": " ".join(telling.words), "Caption": telling.caption, "Question": question}
    return " ".join(f"{name}: {text.lower()}" for name, text in parts.items() if text) + " Answer:"


def _is_not_about_tying(record: logging.LogRecord) -> bool:
    return "shared.weight to lm_head.weight" not in record.getMessage()


class Reasoner:
    def __init__(self, adapter: Mapping[str, Tensor]) -> None:
        """Flan-T5, with each low-rank pair `NAME.up`, `NAME.down` added to its layer `NAME`."""
        from transformers import T5ForConditionalGeneration  # slow to import; only this needs it

        # It warns that Flan-T5's output layer is not tied to its embeddings, which is as it should be.
        logging.getLogger("transformers.modeling_utils").addFilter(_is_not_about_tying)
        folder = hub.T5.folder()
        self._pieces = SentencePieceProcessor(model_file=str(folder / "spiece.model"))
        model: Any = T5ForConditionalGeneration.from_pretrained(
            folder,
            dtype=torch.bfloat16 if HAS_BF16 else torch.float32,
            dense_act_fn="gelu_pytorch_tanh",  # the same function, in one step
        )
        self.model = model.requires_grad_(False)
        for name in {key.rpartition(".")[0] for key in adapter}:
            self.model.get_submodule(name).weight += adapter[f"{name}.up"] @ adapter[f"{name}.down"]

    def encode(self, texts: Sequence[str]) -> Tensor:
        """(B, T), padded with zeros."""
        rows = [torch.tensor(ids) for ids in self._pieces.encode(list(texts), add_eos=True)]
        return pad_sequence(rows, batch_first=True)

    @torch.inference_mode()
    def yes_logits(self, prompts: Sequence[str]) -> list[float]:
        """The log odds of "yes" against "no"."""
        ids, (yes, no) = self.encode(prompts), self.encode(["yes", "no"])[:, 0]
        start = torch.zeros(len(ids), 1, dtype=torch.long)
        logits = self.model(ids, attention_mask=ids > 0, decoder_input_ids=start).logits[:, 0]
        return [float(each) for each in logits[:, yes].float() - logits[:, no].float()]

    @torch.inference_mode()
    def answer(self, prompts: Sequence[str]) -> list[Generation]:
        ids = self.encode(prompts)
        result = self.model.generate(
            ids,
            attention_mask=ids > 0,
            max_new_tokens=MAX_ANSWER,
            output_scores=True,
            return_dict_in_generate=True,
        )
        tokens = result.sequences[:, 1:]
        best = torch.stack(result.scores, 1).softmax(-1).amax(-1)
        probs = torch.where(tokens > 0, best, 1).prod(1).tolist()
        known = tokens.where(tokens < self._pieces.vocab_size(), 0).tolist()
        return [
            Generation(spelt(text), p)
            for text, p in zip(self._pieces.decode(known), probs, strict=True)
        ]
