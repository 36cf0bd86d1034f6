import pytest
from conftest import STORY, assert_one_line_error, run_train, write_lines

from storytool_train.evaluation.metrics import edit_agreement, label_agreement, rouge_l


def table(result):
    rows = (line.rsplit(maxsplit=3) for line in result.stdout.splitlines()[1:])
    return {name: (float(ours), float(copy)) for name, ours, copy, _ in rows}


def test_evaluate_shows_the_copy_baseline_beside_the_model(model, stories):
    scores = table(run_train("evaluate", stories, "--model", model))
    assert scores["edit F1"] == scores["causal F1"] == (100, 0)
    assert scores["BLEU, original"][0] < scores["BLEU, original"][1] == 100
    assert scores["ROUGE-L, references"][1] < scores["ROUGE-L, references"][0] == 100


def test_a_story_without_a_reference_is_named(model, stories, tmp_path):
    path = write_lines(tmp_path / "bare.jsonl", [STORY | {"reference": "A."}, STORY])
    assert_one_line_error(run_train("evaluate", path, "--model", model), "line 2", "reference")


def test_precision_compares_both_losses(model, stories):
    result = run_train("precision", stories, "--model", model)
    _, sixteen, eight, _ = result.stdout.splitlines()[1].split()
    assert float(eight) == pytest.approx(float(sixteen), abs=0.1)


def test_metrics_on_cases_worked_by_hand():
    assert rouge_l("a b c d", ["x", "a c"]) == pytest.approx(2 / 3)
    # Both drop "dog" and add "cat"; only the reference also swaps "barked" for "purred".
    edits = edit_agreement("the dog barked", "the cat barked", ["the cat purred"])
    assert (edits.precision, edits.recall) == (1, 0.5)
    labels = label_agreement([(True, True), (True, False), (False, False)], True)
    assert (labels.precision, labels.recall) == (0.5, 1)
