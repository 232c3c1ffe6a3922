"""KWIK bounds: how often a learner says "I don't know". Theorem numbers are those of Li's 2009 thesis."""

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import Variable, count

_PARTS = count("k", "number of sub-learners")
_PART_BOUND = Variable("B", "KWIK bound of one sub-learner, at the accuracy assumed", "[0, inf)")
_FACES = count("n_states", "number of faces", "S", least=2)
_TV = "Accuracy is in total variation: half the L1 distance."
_EXACT = "Labels have no noise."


def _combination(
    name: str, title: str, theorem: int, eps: str, text: str = "k*B", delta: str = "delta/k"
) -> Entry:
    return Entry(
        f"kwik.{name}",
        title,
        text,
        f"Li 2009, Theorem {theorem}",
        "explicit",
        "mistakes",
        (f"Each sub-learner runs at accuracy {eps} and confidence {delta}, and abstains B times at most.",),
        own_variables=(_PARTS, _PART_BOUND),
        slots={"B": {"eps": eps, "delta": delta}},
    )


ENTRIES = (
    Entry(
        "kwik.memorization",
        "Abstentions when every input is memorised",
        "n_states*n_actions",
        "Li 2009, Theorem 5",
        "explicit",
        "mistakes",
        (_EXACT, "An input is a state and an action."),
        own_variables=(count("n_actions", "number of actions", "A", default="1"),),
    ),
    Entry(
        "kwik.enumeration",
        "Abstentions when hypotheses are struck off a finite list",
        "n_hypotheses - 1",
        "Li 2009, Theorem 6",
        "explicit",
        "mistakes",
        (_EXACT, "The truth is on the list."),
    ),
    Entry(
        "kwik.linear",
        "Abstentions for a noiseless linear function",
        "dim",
        "Li 2009, Theorem 7",
        "explicit",
        "mistakes",
        (_EXACT,),
    ),
    Entry(
        "kwik.distance",
        "Abstentions for the distance to an unknown point",
        "dim + 1",
        "Li 2009, Theorem 8",
        "explicit",
        "mistakes",
        (_EXACT,),
    ),
    Entry(
        "kwik.coin",
        "Abstentions for the bias of a coin",
        Use("hoeffding.samples"),
        "Li 2009, Theorem 9",
        "explicit",
        "mistakes",
        ("Labels are independent and lie in [0, 1].",),
    ),
    Entry(
        "kwik.dice",
        "Abstentions for the law of a die",
        "ceil(2*n_states/eps**2*log(2*n_states/delta))",
        "Li 2009, Theorem 10",
        "explicit",
        "mistakes",
        (_TV,),
        own_variables=(_FACES,),
        metric="tv",
    ),
    Entry(
        "kwik.dice-by-coins",
        "Abstentions for the law of a die, learned as one coin for each face",
        "ceil(n_states**2/(8*eps**2)*log(2*n_states/delta))",
        "Li 2009, page 97",
        "explicit",
        "mistakes",
        (_TV,),
        own_variables=(_FACES,),
        metric="tv",
    ),
    Entry(
        "kwik.dice-by-weissman",
        "Abstentions for the law of a die, by Weissman's inequality",
        Use("weissman.samples", eps="2*eps"),
        "Weissman et al. 2003, at an L1 distance of 2·eps",
        "derived here",
        "mistakes",
        (_TV,),
        own_variables=(_FACES,),
        metric="tv",
    ),
    _combination("input-partition", "Abstentions of k learners that share out the inputs", 14, "eps"),
    _combination("output-combination-l1", "Abstentions for k outputs, accurate in L1", 15, "eps/k"),
    _combination("output-combination-l2", "Abstentions for k outputs, accurate in L2", 15, "eps/sqrt(k)"),
    _combination("output-combination-linf", "Abstentions for k outputs, each accurate", 15, "eps"),
    _combination("cross-product-l1", "Abstentions for a product of k classes, in L1", 16, "eps/k"),
    _combination("cross-product-l2", "Abstentions for a product of k classes, in L2", 16, "eps/sqrt(k)"),
    _combination("cross-product-linf", "Abstentions for a product of k classes, each accurate", 16, "eps"),
    _combination("union", "Abstentions for a union of k noiseless classes", 17, "eps/2", "k - 1 + k*B"),
    Entry(
        "kwik.noisy-union-samples",
        "Disagreements that settle which of two sub-learners is wrong",
        "ceil(128/eps**2*log(k**2/delta))",
        "Li 2009, proof of Theorem 18",
        "explicit",
        "samples",
        ("Predictions lie in [0, 1], and labels are 0 or 1.",),
        own_variables=(_PARTS,),
    ),
    Entry(
        "kwik.noisy-union",
        "Abstentions for a union of k noisy classes",
        "(k - 1)*m + k*B",
        "Li 2009, Theorem 18 and its proof",
        "explicit",
        "mistakes",
        (
            "Predictions lie in [0, 1], and labels are 0 or 1.",
            "B is the bound of one sub-learner at accuracy eps/8 and confidence delta/(k + 1).",
        ),
        where={"m": Use("kwik.noisy-union-samples")},
        own_variables=(_PART_BOUND,),
        slots={"B": {"eps": "eps/8", "delta": "delta/(k + 1)"}},
    ),
    Entry(
        "kwik.noisy-union-lower",
        "Abstentions that any learner of a noisy union needs",
        "k/eps**2*log(k/delta)",
        "Li 2009, Theorem 19",
        "order only",
        "mistakes",
        own_variables=(_PARTS,),
        order="Ω",
    ),
    Entry(
        "strehl-littman.kwik-lr",
        "Abstentions of KWIK linear regression",
        "dim**3/eps**4",
        "Strehl and Littman 2008, as restated by Li 2009, Theorem 13",
        "order only",
        "mistakes",
        ("Inputs and weights lie in the unit ball, and labels in [-1, 1].",),
        order="Õ",
    ),
    Entry(
        "walsh.kwik-lr",
        "Abstentions of regularised KWIK linear regression",
        "dim/eps**4",
        "Walsh et al. 2009, as restated by Li 2009, page 103",
        "order only",
        "mistakes",
        order="Õ",
    ),
)
