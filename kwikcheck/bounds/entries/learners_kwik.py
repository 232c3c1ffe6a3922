"""Bounds of the built-in KWIK learners. docs/learner-derivations.md proves them."""

from collections.abc import Mapping

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import Variable, count

_RIDGE = "Abbasi-Yadkori, Pál and Szepesvári 2011, Theorem 2, for several outputs"
_LINEAR = "States lie in the unit ball, and each action's matrix has Frobenius norm norm_bound at most."
_LAM = Variable("lam", "regulariser", latex=r"\lambda")
_FACTORS = (
    count("n_factors", "number of state variables", "k"),
    count("n_values", "values that a state variable takes", "v", least=2),
    count("max_parents", "most parents that a state variable has", "p", least=0),
)


def _abstentions(
    learner: str,
    text: str,
    source: str,
    where: Mapping[str, str | Use],
    *variables: Variable,
    metric: str = "l1",
) -> Entry:
    title = f"Abstentions of the learner {learner}"
    return Entry(
        f"{learner}.abstentions",
        title,
        text,
        source,
        "derived here",
        "mistakes",
        (),
        where,
        variables,
        metric=metric,
    )


def _gain(samples: str) -> str:
    return f"dim*log(1 + {samples}/(lam*dim))"


ENTRIES = (
    Entry(
        "ridge.regulariser",
        "The regulariser of the learner ridge",
        "max((noise_sd/norm_bound)**2, 1e-6)",
        "It balances the two terms of ridge.multiplier; the floor keeps the Gram matrix well conditioned",
        "derived here",
        "other",
    ),
    Entry(
        "ridge.multiplier",
        "Euclidean error of ridge regression at x, in units of the norm of x in the inverse Gram matrix V",
        "noise_sd*sqrt(out_dim*gain + 2*log(n_actions/delta)) + sqrt(lam)*norm_bound",
        _RIDGE,
        "derived here",
        "radius",
        (_LINEAR, "It holds for all steps, states and actions at once."),
        own_variables=(_LAM, Variable("gain", "log det(V/lam)", "[0, inf)", "G")),
    ),
    Entry(
        "ridge.refined-count",
        "A bound on one action's abstentions in kwik-lr, from a cruder bound n",
        "gain/log(1 + (eps/beta)**2)",
        "Abbasi-Yadkori, Pál and Szepesvári 2011, Lemmas 10 and 11",
        "derived here",
        "mistakes",
        (_LINEAR,),
        where={"beta": Use("ridge.multiplier"), "gain": _gain("n")},
        own_variables=(_LAM,),
    ),
    _abstentions(
        "kwik-lr",
        "n_actions*floor(n_3)",
        "ridge.refined-count, applied three times to a crude bound",
        {
            "n_3": Use("ridge.refined-count", n="n_2"),
            "n_2": Use("ridge.refined-count", n="n_1"),
            "n_1": Use("ridge.refined-count", n="n_0"),
            "n_0": "dim*max(lam, (2 + 32*(dim*out_dim*noise_sd**2 + c)/eps**2)**2/lam)",
            "c": "noise_sd**2*log(n_actions/delta)/2 + lam*norm_bound**2/4",
            "lam": Use("ridge.regulariser"),
        },
        metric="l2",
    ),
    _abstentions(
        "output-combination",
        "out_dim*B",
        "Li 2009, Theorem 15, over kwik-lr for each output",
        {"B": Use("kwik-lr.abstentions", out_dim="1", eps="eps/sqrt(out_dim)", delta="delta/out_dim")},
        metric="l2",
    ),
    _abstentions(
        "partition",
        "n_states*n_actions*B",
        "Li 2009, Theorem 14, over a coin for each pair",
        {"B": Use("kwik.coin", delta="delta/(n_states*n_actions)")},
    ),
    Entry(
        "noisy-union.samples",
        "Disagreements after which the learner noisy-union drops one of two members",
        "ceil(32/eps**2*log(k**2/delta))",
        "Li 2009, proof of Theorem 18, with each disagreement's own range in Hoeffding's lemma",
        "derived here",
        "samples",
        ("Labels lie in [0, 1], and the right member is within eps/8.",),
        own_variables=(count("k", "number of members"),),
    ),
    _abstentions(
        "noisy-union",
        "(n_hypotheses - 1)*m",
        "Li 2009, Theorem 18, with each hypothesis as a class",
        {"m": Use("noisy-union.samples", k="n_hypotheses")},
    ),
    _abstentions(
        "dice",
        "n_states*n_actions*B",
        "Nouri 2011, Observation 8, with a union bound over the pairs",
        {"B": Use("weissman.samples", delta="delta/(n_states*n_actions)")},
        count("n_states", "number of states", "S", least=2),
    ),
    _abstentions(
        "factored-counts",
        "n_factors*rows*B",
        "Li 2009, Theorems 14 and 16, over a die for each row of each factor's table",
        {
            "B": Use(
                "weissman.samples", n_states="n_values", eps="eps/n_factors", delta="delta/(n_factors*rows)"
            ),
            "rows": "n_actions*n_values**max_parents",
        },
        *_FACTORS,
    ),
)
