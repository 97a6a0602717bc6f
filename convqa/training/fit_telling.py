"""Training Tell-and-Answer: the word predictor, and the reasoner's adapter."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from convqa.bot import Bot
from convqa.explain.lexicon import content_words, lemma, nouns
from convqa.explain.reasoner import prompt
from convqa.explain.telling import ASKING, Telling, sentences
from convqa.explain.words import photo_features, word_predictor
from convqa.geometry import WHOLE
from convqa.models import hub, t5
from convqa.photo import open_photo
from convqa.runtime.torch_backend import HAS_BF16
from convqa.training.cache import Record, cached, save
from convqa.training.data import Data

WORDS = 256
RANK = 8
BATCH = 16
MOST_LESSONS = 24  # from one photo
EDITED = 0.35  # of answers in the caption become a rare word: it must read, not remember
SAVE_EVERY = 100  # steps


def word_labels(data: Data, records: Sequence[Record]) -> list[set[str]]:
    """Each photo's words: from its captions, its boxes, and what its questions take for granted."""
    captions, result = data.labels("captions"), []
    for record in records:
        texts = [label.caption for label in captions.get(record["photo"], [])]
        texts += [f"the {label.category}" for label in data.instances.get(record["photo"], [])]
        for row in record["questions"]:
            top = Counter(row["answers"]).most_common(1)
            if top and top[0][0] not in ("no", "0"):
                texts += [row["question"], top[0][0]]
        words = {word for text in set(texts) for word in content_words(text)}
        result.append({word for word in words if word.isalpha()} - ASKING)
    return result


def features_of(record: Record) -> Tensor:
    return photo_features(record["summary"].float(), record["cells"].float())


def fit_words(records: Sequence[Record], labels: Sequence[set[str]]) -> tuple[list[str], nn.Module]:
    """The paper's Eq 1."""
    words = [w for w, _ in Counter(w for each in labels for w in sorted(each)).most_common(WORDS)]
    features = torch.stack([features_of(record) for record in records])
    truth = torch.tensor([[float(word in each) for word in words] for each in labels])
    model = word_predictor(len(words))
    *_, weight, bias = model.parameters()
    weight.data.zero_()
    bias.data = truth.mean(0).logit(1e-3)
    optimiser = torch.optim.AdamW(
        [{"params": [weight], "weight_decay": 3}, {"params": [bias], "weight_decay": 0}], 3e-4
    )
    for _ in range(600):
        batch = torch.randint(len(features), (256,))
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(model(features[batch]), truth[batch]).backward()
        optimiser.step()
    return words, model.eval()


def written_captions(bot: Bot, data: Data, photos: Sequence[int], cache: Path) -> dict[int, str]:
    def work(photo: int) -> Record:
        return {"caption": bot.writer.caption(open_photo(data.path(photo)), WHOLE)}

    records = cached(cache / "captions", photos, work)
    return {photo: record["caption"] for photo, record in zip(photos, records, strict=True)}


def tellings(bot: Bot, data: Data, openings: dict[int, str], folder: Path) -> dict[int, Telling]:
    """Each photo's words, and its caption from the opening sentence given."""

    def work(item: tuple[int, str]) -> Record:
        return asdict(bot.teller.told(open_photo(data.path(item[0])), WHOLE, item[1]))

    records = cached(folder, list(openings.items()), work)
    return {photo: Telling(**record) for photo, record in zip(openings, records, strict=True)}


def _renamed(told: Telling, name: str, other: str) -> Telling:
    probs = {other if word == lemma(name) else word: p for word, p in told.probs.items()}
    return Telling(probs, re.sub(rf"(?i)\b{re.escape(name)}\b", lambda _: other, told.caption))


def lessons(
    data: Data, told: dict[int, Telling], rare: Sequence[str], seed: int
) -> list[tuple[str, str]]:
    """Prompts and answers in all three of the paper's forms, most of them with both parts."""
    rng, asked, rows = random.Random(seed), data.asked("train"), []
    for photo, whole in told.items():
        forms = {
            "both": (whole, 75),
            "words": (replace(whole, caption=""), 7),
            "caption": (replace(whole, probs={}), 6),
            "one sentence, as people write": (
                replace(whole, caption=sentences(whole.caption)[0]),
                12,
            ),
        }
        for question in [q for q in asked[photo] if q.source == "vqa_v2"][:MOST_LESSONS]:
            (form,) = rng.choices(*zip(*forms.values(), strict=True))
            answer = Counter(question.answers).most_common(1)[0][0]
            if (
                answer in set(nouns(form.caption)) - set(nouns(question.question))
                and rng.random() < EDITED
            ):
                form, answer = _renamed(form, answer, other := rng.choice(rare)), other
            rows.append((prompt(question.question, form), answer))
    return rng.sample(rows, len(rows))


def fit_reasoner(rows: Sequence[tuple[str, str]], state_file: Path, seed: int) -> dict[str, Tensor]:
    """One pass over `rows`. Returns the adapter as `T5` takes it."""
    from peft import LoraConfig, inject_adapter_in_model
    from transformers import T5ForConditionalGeneration

    torch.manual_seed(seed)
    pieces, dtype = t5.tokenizer(), torch.bfloat16 if HAS_BF16 else torch.float32
    frozen = T5ForConditionalGeneration.from_pretrained(hub.T5.folder(), dtype=dtype)
    config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=["q", "v", "o"])
    model = inject_adapter_in_model(config, frozen.requires_grad_(False))
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    for parameter in trained.values():
        parameter.data = parameter.data.float()
    optimiser = torch.optim.AdamW(trained.values(), weight_decay=0, fused=True)
    by_length = sorted(rows, key=lambda row: len(row[0]) // 20)
    batches = [by_length[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    random.Random(seed).shuffle(batches)
    done = 0
    if state_file.exists():
        state = torch.load(state_file)
        model.load_state_dict(state["adapter"], strict=False)
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]
    for step in tqdm(range(done, len(batches)), "reasoner", mininterval=10):
        prompts, answers = (
            pad_sequence(list(map(torch.tensor, pieces.encode(list(texts)))), batch_first=True)
            for texts in zip(*batches[step], strict=True)
        )
        optimiser.param_groups[0]["lr"] = 1.5e-3 * min((step + 1) / 20, 1 - step / len(batches))
        with torch.autocast("cpu", enabled=HAS_BF16):
            loss = model(
                prompts, attention_mask=prompts > 0, labels=answers.where(answers > 0, -100)
            ).loss
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == len(batches):
            save(
                {"adapter": trained, "optimiser": optimiser.state_dict(), "done": step + 1},
                state_file,
            )
    return {
        name.replace("lora_A.default.weight", "down").replace("lora_B.default.weight", "up"): value
        for name, value in trained.items()
    }
