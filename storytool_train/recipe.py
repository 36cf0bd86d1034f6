"""A recipe: the small TOML file that says what to train, on what, and for how long."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from storytool.errors import InputError

RECIPES = Path(__file__).parent / "recipes"
CAUSAL_WEIGHT = 0.65
PASS_TOKENS = 700

Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_Section):
    """`files` is a glob. `share` weighs a training source; `limit` takes only the first rows."""

    files: str
    use: Literal["rewrite", "end"] = "rewrite"
    share: Positive = 1.0
    limit: Count | None = None


class Schedule(_Section):
    steps: Count
    batch: Count = 8
    learning_rate: Positive = 4e-4
    warmup: Share = 0.05
    decay: Share = 0.5
    clip: Positive = 1.0
    evaluate_every: Count = 100
    patience: Count = 3
    minutes: Positive | None = None
    save_minutes: Annotated[float, Field(ge=0)] = 10.0


class Adapter(_Section):
    base: str
    revision: str | None = None
    rank: Count = 12
    first_layer: Annotated[int, Field(ge=0)] = 0
    tap: Count
    causal_weight: Share = CAUSAL_WEIGHT
    head_rate: Positive = 2.0
    gradient_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    mended_share: Share = 0.0
    pass_tokens: Count = PASS_TOKENS


class PointerGenerator(_Section):
    """The defaults are the paper's PGN, less its coverage."""

    vocabulary: Annotated[int, Field(gt=3)] = 15_000
    embedding: Count = 512
    hidden: Count = 256
    pointer: bool = True
    plot_words: Count = 100
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    coverage_weight: Annotated[float, Field(ge=0)] = 0.0
    coverage_after: Annotated[float, Field(ge=0, lt=1)] = 0.0
    semantic_weight: Annotated[float, Field(ge=0)] = 0.0
    reinforcement: Share = 0.0
    reward: Literal["BLEU-4", "ROUGE-L", "CIDEr"] = "BLEU-4"


class FineTuning(_Section):
    """With no `rank`, every weight is trained."""

    base: str
    revision: str | None = None
    rank: Count | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    pass_examples: Count = 8


class Sketching(FineTuning):
    causal_weight: Share = 0.8


class Customizing(FineTuning):
    skeleton: bool = True
    augment: bool = True


class Recipe(_Section):
    task: Literal["default", "pointer-generator", "sketcher", "customizer"]
    seed: int = 0
    start_from: str | None = None
    model: Any
    schedule: Schedule
    train: Annotated[list[Source], Field(min_length=1)]
    dev: Annotated[list[Source], Field(min_length=1)]
    held_out: list[str] = []


class DefaultRecipe(Recipe):
    model: Adapter


class PointerRecipe(Recipe):
    model: PointerGenerator = PointerGenerator()


class SketcherRecipe(Recipe):
    model: Sketching


class CustomizerRecipe(Recipe):
    model: Customizing


_KINDS: dict[str, type[Recipe]] = {
    "default": DefaultRecipe,
    "pointer-generator": PointerRecipe,
    "sketcher": SketcherRecipe,
    "customizer": CustomizerRecipe,
}


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """A shipped recipe or a TOML file, with `section.key=value` overrides."""
    fields = _read_fields(name)
    for override in overrides:
        _merge(fields, _parse_override(override))
    try:
        return _KINDS.get(str(fields.get("task")), Recipe).model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"The recipe {name} has faults. " + "; ".join(faults)) from error


def _read_fields(name: str, extending: Sequence[str] = ()) -> dict[str, Any]:
    """Its own fields, over those of the recipe that it `extends`."""
    if name in extending:
        raise InputError(f"The recipe {name} extends itself. Take out an `extends`.")
    shipped = RECIPES / f"{name}.toml"
    path = shipped if shipped.is_file() else Path(name)
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        names = ", ".join(sorted(recipe.stem for recipe in RECIPES.glob("*.toml")))
        raise InputError(f"There is no recipe {name!r}. Use {names}, or a TOML file.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    if "extends" not in fields:
        return fields
    inherited = _read_fields(str(fields.pop("extends")), [*extending, name])
    _merge(inherited, fields)
    return inherited


def _parse_override(override: str) -> dict[str, Any]:
    try:
        return tomllib.loads(override)
    except ValueError as error:
        raise InputError(
            f"--set {override} is not a line of TOML. Write, say, schedule.steps=50 or "
            "'start_from=\"default\"'."
        ) from error


def _merge(fields: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(fields.get(key), dict):
            _merge(fields[key], value)
        else:
            fields[key] = value
