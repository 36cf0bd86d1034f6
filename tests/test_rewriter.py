"""The paper's BERT and GPT-2, at tiny sizes, from their shipped recipes to the commands."""

import json
import random
import re
import shutil
from collections import Counter

import pytest
import torch
from conftest import HARMLESS, REWRITTEN, STORY, assert_one_line_error, run, run_train, write_lines
from safetensors.torch import load_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
from transformers import BertConfig, BertForMaskedLM, GPT2Config, GPT2LMHeadModel

import storytool
from storytool.draft import mark_draft
from storytool.models import kernels
from storytool.models.device import choose_kernel
from storytool.models.rewriter import customizer
from storytool.models.rewriter.fields import Fields, WholeWalk
from storytool.models.rewriter.stored import NETWORKS, read_part, trained_network
from storytool.models.store import Slot
from storytool.progress import Progress
from storytool.read import story_from_record
from storytool.settings import DEFAULT_FREEDOM
from storytool_train.recipe import load_recipe
from storytool_train.rewriter.examples import augmented
from storytool_train.rewriter.task import SketcherTask

CPU = torch.device("cpu")
TEXTS = [*STORY.values(), REWRITTEN, "found premise old new ending condition skeleton __"]
ROWS = [STORY | {"edited_ending": REWRITTEN}, HARMLESS | {"reference": STORY["original_ending"]}]
(WINDOW,) = WholeWalk(mark_draft(story_from_record(STORY)))
FIELDS = Fields.of(WINDOW)
BRIEF = ("schedule.steps=3", "schedule.evaluate_every=3")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The data, and bases saved with the heads that the published ones have."""
    home = tmp_path_factory.mktemp("rewriter")
    for name in "train_supervised_large.json", "dev_data.json":
        write_lines(home / name, ROWS)
    torch.manual_seed(0)
    # Listed, since WordPiece's trainer numbers its pieces differently in each process.
    words = sorted(set(re.findall(r"[a-z]+|\S", " ".join(TEXTS).lower())) - {"a"})
    listed = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##a", *words]
    pieces = BertWordPieceTokenizer({piece: index for index, piece in enumerate(listed)})
    pairs = ByteLevelBPETokenizer()
    spaced = [f" {text}" for text in TEXTS]
    pairs.train_from_iterator(spaced, 999, 1, False, special_tokens=["<|endoftext|>"])
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    bert = BertConfig(vocab_size=201, intermediate_size=64, initializer_range=0.1, **sizes)
    gpt = GPT2Config(
        vocab_size=pairs.get_vocab_size(),
        bos_token_id=0,
        eos_token_id=0,
        initializer_range=0.1,
        **sizes,
    )
    for part, model, tokenizer in (
        ("sketcher", BertForMaskedLM(bert), pieces),
        ("customizer", GPT2LMHeadModel(gpt), pairs),
    ):
        model.save_pretrained(home / part)
        tokenizer.save(str(home / part / "tokenizer.json"))
    return home


def tiny(home, recipe):
    base = json.dumps(str(home / load_recipe(recipe).task))
    return f"model.base={base}", 'model.revision=""', "schedule.batch=4"


def train(home, recipe, out, *overrides):
    sets = (f"--set={one}" for one in (*tiny(home, recipe), *overrides))
    return run_train("run", recipe, "--data", home, "--out", out, *sets)


@pytest.fixture(scope="module")
def paper(home):
    """An adapted sketcher and a fully tuned customizer, which know ROWS by heart."""
    for recipe, steps in ("sketcher-lora", 120), ("customizer-no-aug", 120):
        more = (f"schedule.steps={steps}", "schedule.learning_rate=0.015", "model.dropout=0")
        assert train(home, recipe, home / "runs" / recipe, *more).exit_code == 0
        shutil.copytree(home / "runs" / recipe / "model", home / "paper", dirs_exist_ok=True)
    assert "Built" in run("models", "pull", home / "paper").stderr
    return home / "paper"


def table(result):
    lines = [
        [one.strip() for one in line.split("  ") if one] for line in result.stdout.splitlines()
    ]
    return {name: cells for name, *cells in lines}


def test_it_sketches_and_rewrites_and_keeps_every_other_byte(paper):
    skeleton = "The __ all night. Mia slept badly. She still loved the __."
    assert storytool.skeleton(STORY, model=paper).skeleton == skeleton
    text = "Mia  wanted a pet. She got a dog.\r\n\r\nThe dog barked\nall night.\tMia slept badly. "
    text += "She still loved the dog.\n"
    result = storytool.rewrite(text, replace={"got a dog": "got a cat"}, model=paper)
    assert result.text == text.replace("dog", "cat").replace("barked", "purred")
    assert storytool.rewrite(HARMLESS, model=paper).ending == STORY["original_ending"]


def test_keep_and_blank_hold(paper):
    assert "barked" in storytool.rewrite(STORY, model=paper, keep="barked").ending
    assert "badly" not in storytool.rewrite(STORY, model=paper, blank="badly").ending


def test_the_default_freedom_blanks_the_likelier_label(paper):
    network = trained_network(paper / "sketcher", Progress())
    network.head.weight.data.zero_()
    network.head.bias.data.zero_()
    assert set(network.sketch(WINDOW, Progress())[1]) == {1 - DEFAULT_FREEDOM}


def test_sampling_is_top_40_at_temperature_07():
    logits, chance = torch.tensor([0.7 * 4] + [0.0] * 39 + [-0.01] * 60), random.Random(0)
    drawn = Counter(customizer.draw(logits, chance) for _ in range(1000))
    assert max(drawn) == 39
    assert drawn[0] / 1000 == pytest.approx(54.6 / (54.6 + 39), abs=0.04)  # e to the 4 is 54.6


def test_the_seed_fixes_what_is_sampled(paper, monkeypatch):
    monkeypatch.setattr(customizer, "TEMPERATURE", 2.5)
    first, again = (
        [storytool.rewrite(STORY, model=paper, seed=seed).ending for seed in range(5)] for _ in "12"
    )
    assert first == again
    assert len(set(first)) > 1


def test_the_customizer_sees_merged_blanks_and_nothing_under_them(paper):
    network = trained_network(paper / "customizer", Progress())
    prompt = network.prompt(FIELDS, [" The", None, None, " all", None, " __ <|endoftext|>"])
    markers = [list(network.MARKERS)[one - network.size] for one in prompt if one >= network.size]
    assert markers == ["PRE", "CON", "SKE", "__", "__", "END"]
    text = network.tokenizer.decode([one for one in prompt if one < network.size])
    assert text == " Mia wanted a pet. She got a cat. The all __ <|endoftext|>"


def test_the_three_augmentations():
    skeleton, ways = [None, *map(str, range(500))], Counter()
    for seed in range(80):
        first, *rest = found = augmented(skeleton, ["new"], random.Random(seed))
        assert first is None
        if way := {None, " new"} & set(rest):
            assert rest.count(*way) / 500 == pytest.approx(0.2, abs=0.06)
            assert all(new in (old, *way) for old, new in zip(skeleton, found, strict=True))
        else:
            assert sorted(rest) == sorted(skeleton[1:])
        ways[(*way, found == skeleton)] += 1
    assert len(ways) == 4 and min(ways.values()) > 10


def test_lambda_weighs_the_causal_words(home):
    task = SketcherTask(load_recipe("sketcher", tiny(home, "sketcher")), [home], CPU, Progress())
    task.network.head.weight.data.zero_()
    task.network.head.bias.data.zero_()
    # Of its 16 words and marks, 3 are causal; each costs log 2.
    assert task(task.dev[:1]).item() == pytest.approx((3 * 0.8 + 13 * 0.2) * 0.693147)


@pytest.mark.parametrize("kernel", [kernels.PortableLinear, kernels.BitsandbytesLinear, None])
@pytest.mark.parametrize("part", NETWORKS)
def test_every_matrix_is_in_8_bits_and_does_what_its_floats_do(paper, part, kernel):
    kernel = kernel or choose_kernel(CPU)
    small = read_part(Slot.of(str(paper)).folder, part, CPU, kernel)
    full = trained_network(paper / part, Progress())
    layers = {"sketcher": 2 * 6, "customizer": 2 * 4}[part]
    assert sum(isinstance(one, kernel) for one in small.modules()) == layers + 1
    assert not {"Conv1D", "Linear"} & {type(one).__name__ for one in small.trunk.modules()}
    with torch.no_grad():
        found, wanted = (
            one([one.reading(FIELDS)])
            if part == "sketcher"
            else one.table(one([one.prompt(FIELDS, [None])])[0])
            for one in (small, full)
        )
    assert (found - wanted).norm() < 0.06 * wanted.norm()


def test_the_trunk_computes_what_transformers_does(home):
    ours = NETWORKS["customizer"].pretrained(home / "customizer", skeleton=True)
    theirs, ids = GPT2LMHeadModel.from_pretrained(home / "customizer"), [[5, 9, 200, 7]]
    torch.testing.assert_close(ours.table(ours(ids)), theirs(torch.tensor(ids)).logits)


@pytest.mark.parametrize(
    ("part", "config", "megabytes"),
    [("sketcher", {}, 2.7), ("customizer", {"n_embd": 1024, "n_layer": 24, "n_head": 16}, 6.3)],
)
def test_adapters_at_the_real_sizes_are_small_enough_to_ship(home, part, config, megabytes):
    tokenizer = Tokenizer.from_file(str(home / part / "tokenizer.json"))
    settings = {"skeleton": True} if config else {}
    layers = NETWORKS[part].weightless(config, tokenizer, **settings).linears().values()
    rank = load_recipe(f"{part}-lora").model.rank
    assert round(sum(2 * rank * sum(one.weight.shape) for one in layers) / 1e6, 1) == megabytes


@pytest.mark.parametrize("recipe", ["sketcher-0.2", "customizer", "customizer-lora"])
def test_a_run_resumes_to_the_same_weights(home, recipe, tmp_path):
    one, other = tmp_path / "unbroken", tmp_path / "resumed"
    train(home, recipe, one, *BRIEF)
    assert "time budget" in train(home, recipe, other, *BRIEF, "schedule.minutes=1e-9").stderr
    assert "Resuming from step 1" in train(home, recipe, other, *BRIEF).stderr
    states = (load_file(run / "state.safetensors") for run in (one, other))
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_a_new_leg_starts_from_adapters_of_its_own_rank(home, paper, tmp_path):
    more = (f"start_from={json.dumps(str(paper))}", *BRIEF, "schedule.learning_rate=1e-9")
    train(home, "sketcher-lora", tmp_path, *more)
    first, second = json.loads((tmp_path / "model/sketcher/manifest.json").read_text())["training"]
    assert second["dev"] == pytest.approx(first["dev"], abs=0.01)
    stored = load_file(tmp_path / "model/sketcher/weights.safetensors")
    assert {name.split(".")[-1] for name in stored if "trunk" in name} == {"up", "down"}
    assert_one_line_error(train(home, "sketcher", tmp_path / "full", *more), "does not fit")


def test_seq2seq_needs_no_sketcher(home, tmp_path):
    train(home, "seq2seq-gpt", tmp_path, *BRIEF)
    assert storytool.skeleton(STORY, model=tmp_path / "model").skeleton == "__"
    network = trained_network(tmp_path / "model/customizer", Progress())
    assert network.tokens(" barked")[0] in network.prompt(FIELDS, [None])
    assert storytool.rewrite(STORY, model=tmp_path / "model").text.startswith(STORY["premise"])


@pytest.mark.parametrize(
    ("arguments", "text", "phrase"),
    [
        (["skeleton", "--sentence", 1, "--with", "No."], "Mia slept. " * 101, "300 tokens"),
        (["skeleton", "--sentence", 1, "--with", "No."], "Mia sat. " + "aaaaaaa. " * 50, "300 tok"),
        (["rewrite", "--sentence=1", "--with=No.", "--freedom=1"], "Mia? " * 149, "300 tokens"),
        (
            ["rewrite", "--sentence=1", "--with=Go!", "--sentence=3", "--with=Hi!"],
            REWRITTEN,
            "one ch",
        ),
        (["end"], REWRITTEN, "has no ender"),
    ],
)
def test_what_it_cannot_do_is_refused(paper, arguments, text, phrase):
    assert_one_line_error(run(*arguments, "--model", paper, stdin=text), phrase, "default")


def test_a_training_story_past_the_limit_and_a_wrong_base_are_refused(home, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [*ROWS, STORY | {"reference": "Zq. " * 99}])
    result = train(home, "customizer", tmp_path, f"dev=[{{files={json.dumps(str(rows))}}}]")
    assert_one_line_error(result, "line 3", "300 tokens")
    result = train(home, "sketcher", tmp_path, tiny(home, "customizer")[0])
    assert_one_line_error(result, "no bert model")


def test_damage_is_named_and_pull_mends_it(paper, empty_home, tmp_path, story_file):
    mine = shutil.copytree(paper, tmp_path / "mine")
    run("models", "pull", mine)
    assert run("models", "list").stdout.splitlines()[-1].split()[1] == "ready"
    file = Slot.of(str(mine)).folder / "customizer.safetensors"
    file.write_bytes(file.read_bytes()[:-4] + b"rot!")
    assert_one_line_error(run("rewrite", story_file, "--model", mine), "damaged", "models pull")
    assert "Built" in run("models", "pull", mine).stderr
    assert REWRITTEN in run("rewrite", story_file, "--model", mine).stdout
    (mine / "sketcher/weights.safetensors").write_bytes(b"rot")
    assert_one_line_error(run("models", "pull", mine), "weights.safetensors is damaged")


def test_the_rows_of_the_tables(home, paper):
    stories, runs = home / "dev_data.json", home / "runs"
    scores = table(run_train("sketches", stories, "--model", runs / "sketcher-lora/model"))
    # Both directions of both rows have 64 words and marks, of which 6 are causal.
    assert scores["causal precision"] == ["100.0", "9.4"]
    assert scores["causal F1"] == ["100.0", "17.1"]
    arguments = ("evaluate", stories, "--model", runs / "customizer-no-aug/model")
    for sketcher in runs / "sketcher-lora/model", "lcs":
        scores = table(run_train(*arguments, "--sketcher", sketcher))
        assert scores["ROUGE-L, original"] == ["90.6", "100.0", "90.6"]
    precision, recall = map(
        table(run_train(*arguments, "--sketcher", "random")).get,
        ("causal precision", "causal recall"),
    )
    assert precision == recall != ["100.0", "0.0", "-"]
    assert_one_line_error(run_train(*arguments), "has no sketcher")
