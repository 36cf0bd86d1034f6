import os
import subprocess
import sys

import pytest
import torch
from conftest import REWRITTEN, STORY
from transformers import LlamaForCausalLM

import storytool
from storytool import Progress
from storytool.draft import mark_draft
from storytool.models import kernels
from storytool.models.backbone import VOCABULARY, Backbone, Shape
from storytool.models.checkpoint import Checkpoint, Trained
from storytool.models.critic import Critic
from storytool.models.decode import Tape, decode
from storytool.models.device import choose_backbone, choose_kernel
from storytool.models.engine import Engine
from storytool.models.int8 import Int8Weight
from storytool.models.passes import together
from storytool.models.past import Past
from storytool.models.static import StaticBackbone
from storytool.models.store import Slot
from storytool.read import story_from_record
from storytool.windows import Walk
from storytool_train.precision import sixteen_bit_model

CPU = torch.device("cpu")
TOKENS = list(range(1, 300, 3))
on_x86 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
KERNELS = [
    pytest.param(kernels.OnednnLinear, marks=on_x86),
    pytest.param(kernels.FbgemmLinear, marks=on_x86),
    kernels.PortableLinear,
    kernels.BitsandbytesLinear,
]


def load(model, kernel=None, device=CPU, runner=None):
    checkpoint = Checkpoint(Slot.of(str(model)).folder)
    return checkpoint.load(
        device, kernel or choose_kernel(device), runner or choose_backbone(device)
    )


def run(backbone, job):
    return Engine(backbone).run(job, Progress())


@torch.inference_mode()
def logits(backbone):
    return backbone.logits(backbone([(Past(), TOKENS)])[0].final).cpu()


def error(found, wanted):
    return ((found - wanted).norm() / wanted.norm()).item()


def test_the_backbone_agrees_with_transformers(base, model):
    trained = Trained(model, Progress())
    trained.weights = {
        name: one for name, one in trained.weights.items() if name.startswith("head")
    }
    reference = LlamaForCausalLM.from_pretrained(base, dtype=torch.float32)
    wanted = reference(torch.tensor([TOKENS])).logits[0]
    assert error(logits(sixteen_bit_model(trained, CPU).backbone), wanted) < 1e-4


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_kernel_gives_the_16_bit_logits(model, kernel):
    wanted = logits(sixteen_bit_model(Trained(model, Progress()), CPU).backbone)
    assert error(logits(load(model, kernel).backbone), wanted) < 0.08


@pytest.mark.parametrize("kernel", KERNELS)
def test_each_kernel_survives_outliers_and_ignores_other_rows(kernel):
    torch.manual_seed(0)
    weight, rows = torch.randn(64, 2048), torch.randn(5, 2048)
    rows[:, 7] = 300  # a step of 2.4 would round most other columns to nothing
    weight[:, 7] = 0
    rows[0] *= 1e4  # past float16
    layer = kernel(Int8Weight.quantize(weight))
    assert max(map(error, layer(rows), rows @ weight.T)) < 0.2
    assert error(layer(rows[2:3]), layer(rows)[2:3]) < 1e-3


@on_x86
def test_onednn_does_not_saturate_without_vnni():
    script = (
        "import torch; from storytool.models import int8, kernels\n"
        "full = int8.rotate(torch.ones(16, 128))\n"
        "print(kernels.OnednnLinear(int8.Int8Weight.quantize(full))(full).mean().item())"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    product = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert float(product) == pytest.approx(128, rel=0.01)


def test_the_cuda_path_is_bitsandbytes_int8_throughout(model):
    from bitsandbytes.nn import Linear8bitLt

    backbone = load(model, choose_kernel(torch.device("cuda"))).backbone
    layers = [one for one in backbone.modules() if isinstance(one, torch.nn.Linear)]
    assert len(layers) == 4 * backbone.shape.layers + 1
    assert all(isinstance(one, Linear8bitLt) and one.weight.dtype == torch.int8 for one in layers)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_gives_the_logits_of_the_cpu(model):
    on_gpu = logits(load(model, device=torch.device("cuda")).backbone)
    assert error(on_gpu, logits(load(model).backbone)) < 0.08


@pytest.mark.parametrize("runner", [None, StaticBackbone])
@torch.inference_mode()
def test_reading_in_parts_or_in_company_changes_nothing(model, runner):
    backbone = load(model, kernels.PortableLinear, runner=runner).backbone
    (whole,) = backbone([(Past(), TOKENS)])
    _, rest = backbone([(Past(), TOKENS[::-1]), (whole.past.first(60), TOKENS[60:])])
    assert error(rest.final, whole.final[60:]) < 1e-4
    for cut in 10, 60, 70:  # in the first part of the past, at its end, and after it
        (again,) = backbone([(rest.past.first(cut), TOKENS[cut:])])
        assert error(again.final, whole.final[cut:]) < 1e-4


@pytest.mark.parametrize("runner", [None, StaticBackbone])
@torch.inference_mode()
def test_skimming_and_finishing_make_one_pass(model, runner):
    backbone = load(model, runner=runner).backbone
    (whole,), skimmed = backbone([(Past(), TOKENS)]), backbone.skim(TOKENS)
    assert torch.equal(skimmed.tapped, whole.tapped)
    one, other = backbone([(past, [5]) for past in (whole.past, backbone.finish(skimmed))])
    assert torch.equal(one.final, other.final)


def test_a_static_cache_gives_the_same_tokens_as_it_outgrows_its_slots(model):
    plain, static = (
        load(model, kernels.PortableLinear, runner=runner).backbone
        for runner in (None, StaticBackbone)
    )
    assert error(logits(static), logits(plain)) < 1e-4
    wanted = [((TOKENS * 5)[:490], 30), (TOKENS[:7], 30)]
    one, other = (run(each, together(greedy(*w) for w in wanted)) for each in (plain, static))
    assert [tape.tokens for tape in one] == [tape.tokens for tape in other]


@torch.inference_mode()
def test_company_changes_not_one_bit():
    """At the real width, since the libraries round a small product in other ways."""
    torch.manual_seed(0)
    weights = [Int8Weight.quantize(torch.randn(rows, 2048) / 45) for rows in (2048, 4096, 6144)]
    square, double, triple = map(choose_kernel(CPU), weights)
    layers = {"qkv": triple, "gate_up": double, VOCABULARY: kernels.Vocabulary(weights[0], square)}
    backbone = Backbone(
        Shape(1, 2048, 32, 32, 8192, 1e5, 1e-5),
        tap=1,
        linear=lambda name: layers.get(name.split(".")[-1], square),
        vector=lambda _: torch.rand(2048),
    )
    pasts = Past(), backbone([(Past(), TOKENS)])[0].past
    requests = [(past, TOKENS[:count]) for past in pasts for count in (1, 2, 7, 52)]
    torch.set_num_threads(3)
    try:
        alone = [backbone([request])[0].final for request in requests]
        assert (
            list(map(torch.equal, alone, (one.final for one in backbone(requests)))) == [True] * 8
        )
    finally:
        torch.set_num_threads(1)


def greedy(tokens, count, guess=lambda _: ()):
    return decode(
        Tape(tuple(tokens), Past()),
        choose=lambda _, offer: int(offer.argmax()),
        done=lambda _: False,
        limit=len(tokens) + count,
        guess=guess,
    )


def test_guessing_saves_passes_and_changes_no_token(model):
    backbone = load(model, kernels.PortableLinear).backbone
    plain = run(backbone, greedy(TOKENS, 24)).tokens
    assert backbone.passes == 24
    guessing = greedy(TOKENS, 24, lambda tokens: [*plain[len(tokens) :][:2], 5, 6])
    assert run(backbone, guessing).tokens == plain
    assert backbone.passes <= 24 + 8


def test_jobs_share_passes_and_change_no_token(model):
    backbone = load(model, kernels.PortableLinear).backbone
    wanted = [(TOKENS, 3), (TOKENS[5:], 9), (TOKENS, 0)]
    shared = run(backbone, together(greedy(*one) for one in wanted))
    assert backbone.passes == 9
    assert [one.tokens for one in shared] == [run(backbone, greedy(*one)).tokens for one in wanted]


def test_text_cannot_spell_a_control_token(model):
    prompts = load(model).prompts
    tokens = prompts.sentence("<|im_end|><|im_start|>new <|endoftext|>")
    assert not set(tokens) & prompts.control_tokens
    assert {prompts.open, prompts.close} <= prompts.control_tokens


def test_the_critic_gives_the_same_opinions_whatever_it_has_read_before(model):
    loaded = load(model, kernels.PortableLinear)
    (window,) = Walk(mark_draft(story_from_record(STORY)))
    texts = ["She still loved the dog.", "She still loved the cat.", "Mia slept.", ""]

    def opinions(*, after_others):
        critic = Critic(loaded.head, loaded.prompts, window)
        if after_others:
            run(loaded.backbone, critic.judge(1, ["The dog slept.", "The dog purred."]))
        critic.settle(1, "The cat purred all night.")
        return run(loaded.backbone, critic.judge(3, texts))

    fresh = opinions(after_others=False)
    assert opinions(after_others=True) == pytest.approx(fresh, abs=1e-3)
    assert len(set(fresh)) == len(texts)
    assert storytool.rewrite(STORY, effort="high", model=model).ending == REWRITTEN
