"""What the trials of a diagnosis show, in sentences, with the most telling first."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kwikcheck.results.diagnosis import Diagnosis, Finding, Trial, Variation
from kwikcheck.words import chance, count, number

# The order of findings. A setting that is needed also gains up to 1, by how much it matters.
_DECIDING, _IGNORED_SETTING, _CAUSE, _NEEDED, _EXPECTED, _TREND, _ERROR = 9, 7, 6, 4, 3, 2, 1
_NOISE, _SIZE = 3.99, 3.98  # most failures are of noise, so that comes after any setting that is needed
_CLEAR_TREND, _CERTAIN_TREND = 1.3, 1.02  # factors in the share of the limit that luck does not explain
_UNCHANGED, _LEAST_POWER, _OFF_THE_SCALE = 1.005, 0.3, 1e3
_MOST_FINDINGS, _FEWEST_FAILED = 7, 6
_WIDE_SPAN = 2  # a factor in a setting
_STEEP = 0.6  # the part of the share used that goes, from one end of a setting to the other
_NEGLIGIBLE = 0.02  # a smaller share of the limit gives a slope that means nothing
_SLIGHT = 0.85  # a share of the limit that is still close to failing
Pair = tuple[Trial, Trial]


class Described(NamedTuple):
    """What a sentence needs of a variation, beyond its trials."""

    words: str
    hint: str
    is_expected: bool


def findings(diagnosis: Diagnosis, described: Sequence[Described]) -> list[Finding]:
    """`diagnosis.findings` holds the causes that the witness's own runs showed."""
    ranked = [(_NOISE if cause.about == "noise" else _CAUSE, cause) for cause in diagnosis.findings]
    regardless = []
    for variation, about in zip(diagnosis.variations, described, strict=True):
        describe = _switch if variation.change else _setting
        if found := describe(variation, about, diagnosis):
            ranked.append((found[0], Finding(about=variation.name, text=found[1])))
        elif any(trial.outcome == "error" for trial in variation.trials):
            ranked.append((_ERROR, Finding(about=variation.name, text=_error(variation, about))))
        elif where := _fails_throughout(variation, about):
            regardless.append(where)
    ranked += _largest_miss(diagnosis, described)
    told = [finding for _, finding in sorted(ranked, key=lambda pair: -pair[0])[:_MOST_FINDINGS]]
    if regardless:
        told.append(Finding(about="irrelevant", text=f"It still fails {'; '.join(regardless)}."))
    return told


def _largest_miss(diagnosis: Diagnosis, described: Sequence[Described]) -> Iterator[tuple[float, Finding]]:
    """A factor that no change enlarges points to a constant, and one that grows to a missing term."""
    failed = [
        (trial, variation.change or f"with {about.words} at {number(trial.value or 0)}")
        for variation, about in zip(diagnosis.variations, described, strict=True)
        for trial in variation.trials
        if trial.outcome == "failed" and 1 < _usage(trial) < _OFF_THE_SCALE and not trial.is_calculated
    ]
    if len(failed) < _FEWEST_FAILED:
        return
    trial, where = max(failed, key=lambda each: _usage(each[0]))
    least, most = min(_usage(each) for each, _ in failed), _usage(trial)
    size = f"{diagnosis.amount} is about {number(most, 3)} times {diagnosis.limit}"
    if most > least * _CERTAIN_TREND:
        yield _SIZE, Finding(about="size", text=f"The largest miss that was measured comes {where}: {size}.")
    elif most > _CERTAIN_TREND and len({number(each.limit or 0, 1) for each, _ in failed}) > 2:
        text = (
            f"In every change that fails, {size}, however large both are. That points to a constant factor."
        )
        yield _CAUSE, Finding(about="size", text=text)


def _switch(variation: Variation, about: Described, names: Diagnosis) -> tuple[float, str] | None:
    """Where nothing could fail any more, that mostly says nothing of what the failure needs."""
    telling = ("held", "borderline") if about.is_expected else ("held", "borderline", "untested")
    if not (variation.trials and (trial := variation.trials[0]).outcome in telling):
        return None
    who = "Most of the failure" if trial.outcome == "borderline" else "It"
    text = f"{who} needs {about.words}: {variation.change}, {_what_happened(trial, names)}. {about.hint}"
    return _NEEDED + 1 if about.is_expected else _DECIDING, text.strip()


def _setting(variation: Variation, about: Described, names: Diagnosis) -> tuple[float, str] | None:
    trials = variation.trials
    own = next(at for at, trial in enumerate(trials) if trial.value == variation.witness_value)
    below, above = _boundary(trials[own::-1]), _boundary(trials[own:])
    ends = _trend_ends(trials, trials[own])
    if ends and bool(below) != bool(above) and (_usage(ends[1]) > _usage(ends[0])) != bool(below):
        ends = None  # luck has turned the trend round
    is_seen = any(side and side[1].outcome == "held" for side in (below, above))
    if not (ends or is_seen or (below and not about.is_expected)):
        return None
    sentences = [_needs(below, above, about, names)] if below or above else []
    sentences += [_trend(ends, about, names)] if ends else []
    ignores = ends and _is_same(ends[0].limit or 0, ends[1].limit or 0)  # the limit takes no account of it
    if ignores:
        rank = _IGNORED_SETTING if below or (above and variation.name != "steps") else _NEEDED
    else:
        # A limit mostly grows with a size, and shrinks with δ or the steps. So the other side says more.
        is_telling = above if about.is_expected else below
        rank = _NEEDED if is_telling else _EXPECTED if below or above else _TREND
    if below and not (ignores or about.is_expected) and (steady := _steady_limit(trials, trials[own], names)):
        sentences.append(steady)
        rank = _IGNORED_SETTING
    weight = 1 - min(map(_usage, ends)) / max(map(_usage, ends)) if ends else 0.0
    if below and weight >= _STEEP and not about.is_expected:
        rank = _IGNORED_SETTING
    return rank + weight, " ".join(sentences)


def _steady_limit(trials: Sequence[Trial], own: Trial, names: Diagnosis) -> str:
    """A far smaller world may merge inputs, and so move a limit that takes no account of its size."""
    values = [it.value or 0 for it in trials if _is_same(it.limit or 0, own.limit or 0)]
    if len(values) < len(trials) and not (values and values[-1] >= _WIDE_SPAN * values[0]):
        return ""
    span = f"From {number(values[0])} to {number(values[-1])}"
    where = "At every value tried" if len(values) == len(trials) else span
    return f"{where}, {names.limit} stays at {number(own.limit or 0, 3)}."


def _usage(trial: Trial) -> float:
    return trial.usage or 0.0


def _boundary(outwards: Sequence[Trial]) -> Pair | None:
    """Going out from the witness: the last trial that failed, and the next that did not or could not.

    A smallest witness only just fails, so a change that hardly moves the share used is passed over.
    """
    last = max(at for at, trial in enumerate(outwards) if trial.outcome == "failed")
    beyond = [trial for trial in outwards[last:] if trial.outcome in ("held", "untested")]
    is_slight = all(
        it.usage
        and it.usage > _SLIGHT * max(_usage(outwards[0]), 1)
        and not (it.is_calculated or it.is_certain)
        for it in beyond
    )
    return None if is_slight else (outwards[last], beyond[0])


def _needs(below: Pair | None, above: Pair | None, about: Described, names: Diagnosis) -> str:
    sides = [side for side in (below, above) if side]
    edges = [number(failed.value or 0) for failed, _ in sides]
    evidence = "; and ".join(f"with {number(it.value or 0)}, {_what_happened(it, names)}" for _, it in sides)
    if below and above:
        wanted = f"near {edges[0]}" if edges[0] == edges[1] else f"from about {edges[0]} to {edges[1]}"
    elif abs((at := sides[0][0].value or 0) - (sides[0][1].value or 0)) == 1 and at > 1 and not at % 1:
        wanted = f"{edges[0]} or {'more' if below else 'less'}"
    else:
        wanted = "large enough" if below else "small enough"
        evidence = f"it fails with {edges[0]}, but {evidence}"
    return f"This witness needs {about.words} to be {wanted}: {evidence}."


def _what_happened(trial: Trial, names: Diagnosis) -> str:
    if trial.outcome == "untested":
        return "no run could have failed" + f", as {names.limit} was too loose" * (trial.limit is not None)
    rate = f"{chance(trial.rate or 0)}, where {chance(trial.allowed or 0)} is allowed"
    was, it_is = (f" (its failure rate {verb} {rate})" * (trial.rate is not None) for verb in ("was", "is"))
    if trial.outcome == "borderline":
        return f"it was too near the limit to call in {count(trial.runs, 'run')}{was}"
    if trial.is_calculated:
        return f"it holds by a calculation, from a simple model that was fitted to the code's answers{it_is}"
    if trial.is_certain:
        return "it held in one run, in which nothing is random"
    return f"it held in {count(trial.runs, 'run')}" + was * bool(trial.rate)


def _trend_ends(trials: Sequence[Trial], own: Trial) -> Pair | None:
    """The first and the last trial that measured the share used, if luck does not explain their gap."""
    measured = [
        it for it in trials if _NEGLIGIBLE < _usage(it) < _OFF_THE_SCALE and 0 < (it.limit or 0) < math.inf
    ]
    if len(measured) < 2 or _usage(own) < _SLIGHT:  # then the runs have missed what makes the witness fail
        return None
    ends = measured[0], measured[-1]
    clear = _CERTAIN_TREND if all(trial.is_certain for trial in ends) else _CLEAR_TREND
    return ends if max(map(_usage, ends)) > clear * min(map(_usage, ends)) else None


def _is_same(first: float, second: float) -> bool:
    return max(first, second) < _UNCHANGED * min(first, second)


def _trend(ends: Pair, about: Described, names: Diagnosis) -> str:
    def goes(first: float, second: float) -> str:
        start, end = number(first, 3), number(second, 3)
        return f"stays at {start}" if _is_same(first, second) else f"goes from {start} to {end}"

    (low, high), usages = (it.value or 0 for it in ends), [_usage(it) for it in ends]
    limits, amounts = [it.limit or 0 for it in ends], [_usage(it) * (it.limit or 0) for it in ends]
    text = (
        f"As {about.words} goes from {number(low)} to {number(high)}, {names.amount} {goes(*amounts)} and "
        f"{names.limit} {goes(*limits)}, so their ratio {goes(*usages)}"
    )
    power = math.log(usages[1] / usages[0]) / math.log(high / low) if high >= 2 * low > 0 else 0.0
    return text + f" (a slope of {power:.1f} on log scales)" * (abs(power) >= _LEAST_POWER) + "."


def _error(variation: Variation, about: Described) -> str:
    values = [
        number(it.value, 3) for it in variation.trials if it.outcome == "error" and it.value is not None
    ]
    where = variation.change or f"with {about.words} at {' or '.join(values)}"
    return f"The code raised an error or broke its contract {where}."


def _fails_throughout(variation: Variation, about: Described) -> str:
    trials = variation.trials
    if not (trials and all(trial.outcome == "failed" for trial in trials)):
        return ""
    low, high = (number(trials[at].value or 0, 3) for at in (0, -1))
    return variation.change or f"with {about.words} from {low} to {high}" * (len(trials) > 1)
