"""The peer on a GPU: the base model, prompted through `generate` with bitsandbytes' 8-bit defaults.

`python -m benchmarks.transformers_peer MODEL STORIES.jsonl`. It only rewrites.
"""

import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from benchmarks.samples import Reply, as_lines, read_stories
from storytool.models.base import BaseModel
from storytool.models.manifest import Manifest, find_trained
from storytool.progress import Progress
from storytool.read import story_from_record
from storytool.show import print_text
from storytool.story import Story

_TASK = (
    "A sentence of a story has been swapped for another. "
    "Give the ending again, changed as little as will make it fit."
)
_EXAMPLES = [
    (
        {
            "premise": "Lena was late for work.",
            "initial": "She ran for the bus.",
            "counterfactual": "She called a taxi.",
            "original_ending": "It came at once. She stood all the way. Nobody saw her come in.",
        },
        "It came at once. She sat in the back all the way. Nobody saw her come in.",
    ),
    (
        {
            "premise": "Paulo planted tomatoes in May.",
            "initial": "He watered them daily.",
            "counterfactual": "He forgot all about them.",
            "original_ending": "June was hot. By August they were ripe. He picked enough for all.",
        },
        "June was hot. By August they were dead. He bought enough for all.",
    ),
]
_END_OF_TURN = "<|im_end|>"


def answer(model: Any, tokenizer: Tokenizer, story: Story) -> Reply:
    began, stop = time.perf_counter(), tokenizer.token_to_id(_END_OF_TURN)
    shown = "".join(
        _question(story_from_record(fields)) + f"{ending}{_END_OF_TURN}\n"
        for fields, ending in _EXAMPLES
    )
    text = _turn("system", _TASK) + shown + _question(story)
    prompt = torch.tensor([tokenizer.encode(text).ids], device=model.device)
    written = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        do_sample=False,
        max_new_tokens=60 + len(story.ending(story.draft)) // 3,
        eos_token_id=stop,
        pad_token_id=stop,
    )[0, prompt.shape[1] :].tolist()
    finish = "stop" if written[-1] == stop else "length"
    return Reply(tokenizer.decode(written).strip(), time.perf_counter() - began, finish)


def _turn(role: str, text: str) -> str:
    return f"<|im_start|>{role}\n{text}{_END_OF_TURN}\n"


def _question(story: Story) -> str:
    (change,) = story.changes
    parts = {
        "Opening": story.text[: change.start],
        "Sentence before": change.old,
        "Ending before": story.ending(story.draft),
        "Sentence now": change.new,
    }
    asked = "".join(f"{label}: {part.strip()}\n" for label, part in parts.items())
    return _turn("user", asked + "Ending now?") + "<|im_start|>assistant\n"


def main(name: str, file: str) -> None:
    base = BaseModel.fetch(Manifest.read(find_trained(name)).base, Progress())
    model = AutoModelForCausalLM.from_pretrained(
        base.folder, quantization_config=BitsAndBytesConfig(load_in_8bit=True), device_map="cuda"
    )
    tokenizer = Tokenizer.from_file(str(base.tokenizer_file))
    answer(model, tokenizer, story_from_record(_EXAMPLES[0][0]))  # the first call is slower
    for fields in read_stories([Path(file)]):
        print_text(as_lines([asdict(answer(model, tokenizer, story_from_record(fields)))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
