"""Radii and mistake bounds of the built-in CKWIK learners. docs/learner-derivations.md proves them."""

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import Variable, count

_MIXTURE = "Abbasi-Yadkori, Pál and Szepesvári 2011, Theorem 1, with a standard normal mixture"
_SUB_GAUSSIAN = "Given the past, each noise vector is sub-Gaussian with constant noise_sd."
_WHOLE_RUN = "It holds for all steps at once, so inputs may be adaptive."
_SURELY = "The count holds surely, for any inputs and samples."
_LIPSCHITZ = "States lie in the unit cube, and the mean is Lipschitz in the Euclidean norm."
_STATES = count("n_states", "number of states", "S", least=2)
_LEVEL = count("level", "level of a dyadic cube, whose side is 2**-level", "j", least=0)
_EVENT_DELTA = "delta/(n_states*n_actions*(2**(n_states - 1) - 1))"
_CELL_DELTA = "delta/(n_actions*(level + 1)*(level + 2)*2**(level*dim))"


def _level_where_bias_is(share: str) -> str:
    return f"max(0, ceil(log2(lipschitz*sqrt(dim)/({share}*eps))))"


ENTRIES = (
    Entry(
        "mixture.radius",
        "Euclidean error of a running mean of n vectors, at every count at once",
        "noise_sd*sqrt((n + 1)*(out_dim*log(n + 1) + 2*log(1/delta)))/n",
        _MIXTURE,
        "derived here",
        "radius",
        (_SUB_GAUSSIAN, _WHOLE_RUN),
    ),
    Entry(
        "mixture.samples",
        "Samples from which on mixture.radius is below eps",
        "floor((sqrt(w) + sqrt(w + 4))**2/4)",
        "mixture.radius, solved for n with an upper bound z in place of the n + 1 under its logarithm",
        "derived here",
        "samples",
        where={
            "w": "v*(out_dim*log(z) + c)",
            "z": "2 + v*(out_dim*log(y) + c)",
            "y": "4 + 2*v*(out_dim*log(1 + out_dim*v) + c)",
            "c": "2*log(1/delta)",
            "v": "(noise_sd/eps)**2",
        },
    ),
    Entry(
        "counts.fixed-n-mistakes",
        "Steps at which the learner counts-fixed-n states eps or more",
        "n_states*n_actions*(floor((r/eps)**2) + 1)",
        "weissman.radius, counted over the pairs",
        "derived here",
        "mistakes",
        (_SURELY,),
        where={"r": Use("weissman.radius", n="1")},
        own_variables=(_STATES,),
    ),
    Entry(
        "counts.radius",
        "L1 error that the learner counts states after n samples of a pair",
        Use("mixture.radius", noise_sd="1", out_dim="1", delta=_EVENT_DELTA),
        "mixture.radius, for every pair and every split of the states in two",
        "derived here",
        "radius",
        (_WHOLE_RUN,),
        own_variables=(_STATES,),
    ),
    Entry(
        "counts.mistakes",
        "Steps at which the learner counts states eps or more",
        "n_states*n_actions*m",
        "counts.radius, counted over the pairs",
        "derived here",
        "mistakes",
        (_SURELY,),
        where={"m": Use("mixture.samples", noise_sd="1", out_dim="1", delta=_EVENT_DELTA)},
        own_variables=(_STATES,),
    ),
    Entry(
        "ckwik-kr.radius",
        "Euclidean error of the mean of the n samples in a dyadic cube",
        "r + lipschitz*spread",
        "Nouri 2011, Lemma 16, corrected for whole runs by mixture.radius",
        "derived here",
        "radius",
        (_LIPSCHITZ, _SUB_GAUSSIAN, _WHOLE_RUN),
        where={"r": Use("mixture.radius", delta=_CELL_DELTA)},
        own_variables=(
            _LEVEL,
            Variable("spread", "root mean squared distance from the query to the inputs", "[0, inf)", "s"),
        ),
    ),
    Entry(
        "ckwik-kr.level-mistakes",
        "Steps whose cube at one level has too few samples to certify eps",
        "n_actions*2**(level*dim)*m",
        "ckwik-kr.radius, counted over the cubes",
        "derived here",
        "mistakes",
        (_LIPSCHITZ, _SURELY),
        where={"m": Use("mixture.samples", eps="eps - lipschitz*sqrt(dim)/2**level", delta=_CELL_DELTA)},
        own_variables=(_LEVEL,),
        requires=("lipschitz*sqrt(dim)/2**level < eps",),
        metric="l2",
    ),
    Entry(
        "ckwik-kr.mistakes",
        "Steps at which the learner ckwik-kr states eps or more",
        "min(balanced, coarse)",
        "Nouri 2011, Theorem 18, corrected: of order eps**-(dim + 2), up to logarithms",
        "derived here",
        "mistakes",
        (_LIPSCHITZ, _SURELY),
        where={
            "balanced": Use("ckwik-kr.level-mistakes", level="j"),
            "coarse": Use("ckwik-kr.level-mistakes", level="i"),
            "j": _level_where_bias_is("(1 - 1/(2**(dim/2 + 1) - 1))"),
            "i": _level_where_bias_is("0.95"),
        },
        metric="l2",
    ),
    Entry(
        "ckwik-fkr.mistakes",
        "Steps at which the learner ckwik-fkr states eps or more",
        "out_dim*B",
        "Nouri 2011, Proposition 19, corrected",
        "derived here",
        "mistakes",
        ("Each output is Lipschitz in its parents.", _SURELY),
        where={
            "B": Use(
                "ckwik-kr.mistakes",
                dim="max_parents",
                out_dim="1",
                eps="eps/sqrt(out_dim)",
                delta="delta/out_dim",
            )
        },
        own_variables=(count("max_parents", "most parents that an output has", "k"),),
        metric="l2",
    ),
)
