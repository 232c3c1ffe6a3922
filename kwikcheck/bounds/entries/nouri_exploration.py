"""Sample complexities in Nouri's 2011 dissertation, as printed and corrected.

Its |S| is `dim` in continuous spaces.
"""

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import POSITIVE_DISCOUNT, POSITIVE_NOISE, Variable, count

_LEARNER = Variable("B", "the learner's bound at accuracy eps·(1 - gamma)/v_max", "[0, inf)")
_LEARNER_SLOT = {"B": {"eps": "eps*(1 - gamma)/v_max"}}
_ZETA = Variable("zeta", "bound on updates and escapes from the known set", "[0, inf)")
_PARENTS = count("max_parents", "most inputs that one output depends on", "k")
_STEPWISE = "Accuracy is in L1, holds at each step, and is for inputs fixed in advance."
_WHOLE_RUNS = "The learner's certificates must hold for whole runs, which costs logarithms only."
_INHERITED = (
    "Its derivation is false: it inherits Theorem 18, and loses the factor "
    "v_max/(eps·(1 - gamma))·log(1/(eps·(1 - gamma)))."
)

ENTRIES = (
    Entry(
        "nouri.rmax-threshold",
        "Order of the visits after which Rmax knows a pair",
        "(n_states + log(n_states*n_actions/delta))/(eps**2*(1 - gamma)**4)",
        "Nouri 2011, chapter 3, footnote 5",
        "order only",
        "samples",
        ("rmax.samples has constants.",),
        order="O",
    ),
    Entry(
        "nouri.observation-8",
        "Abstentions of the counting learner of Rmax",
        "C*n_states*n_actions",
        "Nouri 2011, Observation 8, with Weissman's threshold rounded up",
        "explicit",
        "mistakes",
        (_STEPWISE,),
        where={"C": Use("weissman.samples")},
        own_variables=(count("n_states", "number of states", "S", least=2),),
    ),
    Entry(
        "nouri.theorem-9",
        "Order of the mistakes of KWIK-Rmax",
        "v_max/(eps*(1 - gamma))*(B + log(1/delta))*log(1/(eps*(1 - gamma)))",
        "Nouri 2011, Theorem 9, after Li 2009, Theorem 21",
        "order only",
        "mistakes",
        ("kwik-rmax.pac-mdp has constants.",),
        own_variables=(_LEARNER,),
        order="O",
        slots=_LEARNER_SLOT,
    ),
    Entry(
        "nouri.theorem-14",
        "Order of the mistakes of CKWIK-Rmax",
        Use("nouri.theorem-9"),
        "Nouri 2011, Theorem 14 (restated as Theorem 21)",
        "false as printed",
        "mistakes",
        ("Mixing the estimate with v_max by the knownness is not optimistic, so the agent can stick.",),
        order="O",
        corrected="ckwik-rmax.pac-mdp",
        slots=_LEARNER_SLOT,
    ),
    Entry(
        "nouri.theorem-22",
        "Order of the mistakes of a greedy, optimistic agent",
        "v_max/(eps*(1 - delta))*(zeta + log(1/delta))*log(1/(eps*(1 - delta)))",
        "Nouri 2011, Theorem 22",
        "false as printed",
        "mistakes",
        ("1 - delta is a misprint for 1 - gamma.",),
        own_variables=(_ZETA,),
        order="O",
        corrected="nouri.theorem-22-corrected",
    ),
    Entry(
        "nouri.theorem-22-corrected",
        "Order of the mistakes of a greedy, optimistic agent, with the discount",
        Use("nouri.theorem-9", B="zeta"),
        "Nouri 2011, Theorem 22, after Li 2009, Theorem 4",
        "order only",
        "mistakes",
        ("pac-mdp.general has constants.",),
        own_variables=(_ZETA,),
        order="O",
    ),
    Entry(
        "nouri.lemma-24",
        "Gap between the optimal values of two MDPs with the same rewards",
        "gamma*v_max*eps_T/(1 - gamma)",
        "Nouri 2011, Lemma 24",
        "explicit",
        "radius",
        ("|V| ≤ v_max.",),
        own_variables=(Variable("eps_T", "largest L1 gap between transitions", "[0, 2]"),),
    ),
    Entry(
        "nouri.eq-a.1",
        "L1 accuracy at which CKWIK-Rmax knows a pair",
        "eps*(1 - gamma)/(gamma*v_max)",
        "Nouri 2011, Eq. A.1",
        "false as printed",
        "other",
        ("It leaves a slack of eps where Lemma 25 needs eps/4.",),
        own_variables=(POSITIVE_DISCOUNT,),
        corrected="ckwik-rmax.accuracy",
    ),
    Entry(
        "nouri.theorem-18",
        "Order of the uncertain steps of CKWIK-KR",
        "sqrt(log(1/delta))*n_actions*(dim/eps)**(dim/2)",
        "Nouri 2011, Theorem 18, Eq. 4.21",
        "false as printed",
        "mistakes",
        ("The proof drops the samples that each cell needs, and turns eps² into eps.",),
        order="O",
        corrected="nouri.theorem-18-corrected",
    ),
    Entry(
        "nouri.theorem-18-corrected",
        "Steps at which kernel regression states an accuracy above eps",
        "n_actions*c_1*h**dim",
        "Nouri 2011, the count of Eqs. 4.22 and 4.23, with the corrected Lemma 17",
        "derived here",
        "mistakes",
        (
            _STEPWISE,
            "States lie in the unit cube, and noise is Gaussian.",
            "The learner states Eq. 4.6 of the corrected Lemma 16, at its best number of neighbours.",
        ),
        where={
            "c_1": Use("nouri.lemma-17-corrected", eps="noise_sd**2*eps**2"),
            "h": "ceil(sqrt(2*dim)*lipschitz/(noise_sd*eps))",
        },
        own_variables=(POSITIVE_NOISE,),
    ),
    Entry(
        "nouri.eq-4.25",
        "Order of the mistakes of CF-Rmax",
        "sqrt(log(1/delta))*n_actions*(v_max*dim/(eps*(1 - gamma)))**(dim/2) + log(1/delta)",
        "Nouri 2011, Eq. 4.25",
        "false as printed",
        "mistakes",
        (_INHERITED,),
        order="O",
        corrected="nouri.eq-4.25-corrected",
    ),
    Entry(
        "nouri.eq-4.25-corrected",
        "Order of the mistakes of the corrected CF-Rmax",
        "n_actions*dim*(sqrt(dim)*lipschitz/noise_sd)**dim*(4*v_max/(eps*(1 - gamma)))**(dim + 3)",
        "The corrected Theorem 18 put into ckwik-rmax.pac-mdp",
        "derived here",
        "mistakes",
        (_WHOLE_RUNS, "A factor c**dim, for an absolute constant c, is left out."),
        own_variables=(POSITIVE_NOISE,),
        order="Õ",
    ),
    Entry(
        "nouri.proposition-19",
        "Order of the uncertain steps of factored kernel regression",
        "sqrt(log(1/delta)/dim)*n_actions**2*(dim**2/eps)**(max_parents/2)",
        "Nouri 2011, Proposition 19",
        "false as printed",
        "mistakes",
        ("It inherits Theorem 18.",),
        own_variables=(_PARENTS,),
        order="O",
        corrected="nouri.proposition-19-corrected",
    ),
    Entry(
        "nouri.proposition-19-corrected",
        "Steps at which factored kernel regression states an accuracy above eps",
        "dim*B_1",
        "Nouri 2011, proof of Proposition 19, with the corrected Theorem 18",
        "derived here",
        "mistakes",
        (
            _STEPWISE,
            "The outputs have independent Gaussian noise, and their accuracies add up as in Eq. 4.29.",
        ),
        where={
            "B_1": Use(
                "nouri.theorem-18-corrected", eps="eps/dim", delta="delta/dim", dim="max_parents", out_dim="1"
            )
        },
        own_variables=(_PARENTS, POSITIVE_NOISE),
        requires=("max_parents <= dim",),
    ),
    Entry(
        "nouri.ff-rmax",
        "Order of the mistakes of FF-Rmax",
        "sqrt(log(1/delta)/dim)*n_actions**2*(v_max*dim**2/(eps*(1 - gamma)))**(max_parents/2)"
        " + log(1/delta)",
        "Nouri 2011, section 4.2.4",
        "false as printed",
        "mistakes",
        (_INHERITED,),
        own_variables=(_PARENTS,),
        order="O",
        corrected="nouri.ff-rmax-corrected",
    ),
    Entry(
        "nouri.ff-rmax-corrected",
        "Order of the mistakes of the corrected FF-Rmax",
        "n_actions*(sqrt(max_parents)*lipschitz/noise_sd)**max_parents"
        "*(4*dim*v_max/(eps*(1 - gamma)))**(max_parents + 3)",
        "The corrected Proposition 19 put into ckwik-rmax.pac-mdp",
        "derived here",
        "mistakes",
        (_WHOLE_RUNS, "A factor c**max_parents, for an absolute constant c, is left out."),
        own_variables=(_PARENTS, POSITIVE_NOISE),
        order="Õ",
    ),
    Entry(
        "nouri.planning-lower-bound",
        "Samples of a known continuous MDP that any planner needs",
        "(1/eps)**dim",
        "Chow and Tsitsiklis 1989, as cited by Nouri 2011, section 4.2",
        "order only",
        "samples",
        order="Ω",
    ),
    Entry(
        "nouri.eq-b.5",
        "Depth beyond which rewards add up to eps at most",
        "max(0, ceil(log(eps*(1 - gamma)/r_max)/log(gamma)))",
        "Nouri 2011, Eq. B.5, rounded up",
        "explicit",
        "other",
        own_variables=(
            POSITIVE_DISCOUNT,
            Variable("r_max", "largest reward", latex=r"R_{\max}", default="1"),
        ),
    ),
)
