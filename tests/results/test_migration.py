"""Release 0.1.0 wrote the files of format 1. Only the name of the folder that it ran in was edited."""

import json
import math
from collections import Counter
from pathlib import Path

import pytest

import kwikcheck
from kwikcheck.errors import UsageError
from kwikcheck.results.encoding import decode

SAMPLES = Path(__file__).parents[1] / "reports" / "samples"
EVERY = sorted(path.stem for path in SAMPLES.glob("*.json"))
CHECKS = [name for name in EVERY if name.startswith(("check", "lemma"))]
SEARCHED = [name for name in CHECKS if name.startswith("check") and name not in ("check-log", "check-psrl")]
CHANGED_ON_PURPOSE = ("format", "folder", "tilted", "params")  # each has a test of its own


def stored(name):
    return json.loads((SAMPLES / f"{name}.json").read_bytes())


def opened(name):
    return kwikcheck.load(SAMPLES / f"{name}.json")


def leaves(data):
    if isinstance(data, dict | list):
        named = data.items() if isinstance(data, dict) else enumerate(data)
        return [leaf for name, item in named if name not in CHANGED_ON_PURPOSE for leaf in leaves(item)]
    return [] if data is None else [data]


@pytest.mark.parametrize("name", EVERY)
def test_every_value_is_kept_as_often_as_it_was_there(name):
    kept = Counter(leaves(json.loads(opened(name).model_dump_json())))
    text = "\n".join(leaf for leaf in kept if isinstance(leaf, str))
    unmatched = Counter(leaves(stored(name))) - kept
    assert [leaf for leaf in unmatched if not (isinstance(leaf, str) and leaf in text)] == []


@pytest.mark.parametrize("name", CHECKS)
def test_the_verdict_is_kept_and_the_folder_is_not(name):
    result, old = opened(name), stored(name)
    assert (result.verdict, result.summary, result.written_as) == (old["verdict"], old["summary"], 1)
    assert "folder" not in result.subject.model_dump()


def test_a_learner_keeps_its_claim_and_scenario():
    result, old = opened("check-tilted"), stored("check-tilted")
    assert result.options | {"declared": result.subject.declared} == old["claim"]
    assert result.worst.scenario == old["parts"][0]["worst"]["scenario"]
    assert (result.rate.sampling, opened("check-pass").rate.sampling) == ("tilted", "plain")


def test_parameters_come_back_as_numbers():
    assert decode(opened("check-mistakes").subject.params) == {"cap": math.inf}
    assert decode(opened("check-tilted").subject.params) == {"scale": 0.7}


def test_an_agent_keeps_what_a_replay_needs_and_its_mean_regret():
    result, old = opened("check-agent-expectation"), stored("check-agent-expectation")
    witness = result.smallest
    assert (witness.scenario, witness.spec) == ({"stop": old["smallest"]["stop"]}, old["smallest"]["spec"])
    assert (witness.world.rewards, result.options) == (old["smallest"]["world"]["rewards"], old["claim"])
    rate = witness.evidence.rate
    assert f"about {witness.mean.at(rate.estimate, rate):.4g} " in old["summary"]
    assert witness.mean.limit == pytest.approx(witness.bound)


def test_the_documented_attributes_are_kept():
    assert opened("lemma-inequality").simplest_point == {"a": "1.0", "b": "1.0"}
    link, old = opened("check-psrl").links[0], stored("check-psrl")["links"][0]
    assert (link.title, link.verdict, link.evidence) == (
        "coverage (rewards)",
        old["verdict"],
        old["evidence"],
    )


@pytest.mark.parametrize("name", SEARCHED)
def test_it_replays_to_its_verdict(name):
    """A simulator's world was stored as a place in a pool, so that one is searched for again."""
    old = opened(name)
    again = kwikcheck.replay(SAMPLES / f"{name}.json", jobs=1, progress=False)
    assert again.verdict == old.verdict
    is_rebuilt = old.verdict in ("refuted", "not_refuted") and name != "check-simulator"
    assert ("a replay does not search" in " ".join(again.not_tested)) == is_rebuilt


def test_psrl_replays_only_if_its_settings_were_the_defaults(tmp_path):
    old, again = opened("check-psrl"), kwikcheck.replay(SAMPLES / "check-psrl.json")
    assert [link.verdict for link in again.links] == [link.verdict for link in old.links]
    other_runs, other_claim = stored("check-psrl"), stored("check-psrl")
    other_runs["split"]["regret"][-1] += 1  # as other settings would have given
    other_claim["links"][-1]["claim"] = "The expected regret is at most osband.regret / 2."
    for other in (other_runs, other_claim):
        (tmp_path / "other.json").write_text(json.dumps(other))
        with pytest.raises(UsageError, match="settings of its own"):
            kwikcheck.replay(tmp_path / "other.json")


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("damage", [7, "text", [7], {"odd": 7}])
def test_a_damaged_field_is_refused_or_read_but_never_crashes(name, damage, tmp_path):
    old, refused = stored(name), set()
    for field in [*old, "unknown"]:
        (tmp_path / "damaged.json").write_text(json.dumps(old | {field: damage}))
        try:
            kwikcheck.load(tmp_path / "damaged.json")
        except UsageError:
            refused.add(field)
    assert refused >= {"format", "kind", "provenance", "verdict", "unknown"}
