"""Eluder dimensions and covering numbers of classes of functions.

`--class NAME` puts eluder.NAME and covering.NAME into a regret bound.
"""

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import Variable, count

_FEATURES = Variable("feature_bound", "bound on the norm of a feature vector", latex=r"C_{\phi}")
_SLOPES = (
    Variable("slope_low", "least slope of the link function", latex=r"h_{\min}"),
    Variable("slope_high", "largest slope of the link function", latex=r"h_{\max}"),
)
_SLOPE_ORDER = ("slope_low <= slope_high",)
_RATIO = "slope_high/slope_low"
_ALPHA = Variable("alpha", "radius of the cover")
_INPUTS = count("n_inputs", "number of inputs", r"|\mathcal{X}|")
_FROBENIUS = "norm_bound bounds the Frobenius norm of the parameters."
_ANY_OUTPUT = "It holds for outputs of any dimension."
_SUP = "Two functions are within alpha when their outputs are, in the Euclidean norm, at every input."
_VOLUME = "The volume bound (1 + 2·radius/alpha)**D for a ball in D dimensions"
_OSBAND = "Osband and Van Roy 2014"
_RUSSO = "Russo and Van Roy 2014"
_NO_FEATURES = "A misprint: it leaves out the size of the features, which its own proof has."

ENTRIES = (
    Entry(
        "eluder.finite",
        "Eluder dimension of a finite class on finitely many inputs",
        "min(n_inputs, n_hypotheses*(n_hypotheses - 1)/2)",
        f"{_OSBAND}, Proposition 1; and no pair of functions can be a witness twice",
        "derived here",
        "dimension",
        own_variables=(_INPUTS,),
    ),
    Entry(
        "eluder.linear",
        "Eluder dimension of linear functions",
        "3*dim*e/(e - 1)*log(3 + 3*(2*norm_bound*feature_bound/eps)**2) + 1",
        f"{_RUSSO}, proof of Proposition 11",
        "derived here",
        "dimension",
        (_FROBENIUS, _ANY_OUTPUT),
        own_variables=(_FEATURES,),
    ),
    Entry(
        "eluder.quadratic",
        "Eluder dimension of quadratic forms",
        Use("eluder.linear", dim="dim*(dim + 1)/2", feature_bound="feature_bound**2"),
        "eluder.linear, in the products of two features",
        "derived here",
        "dimension",
        (_FROBENIUS,),
    ),
    Entry(
        "eluder.glm",
        "Eluder dimension of generalised linear functions",
        "3*dim*r**2*e/(e - 1)*log(3*r**2 + 3*r**2*(2*norm_bound*feature_bound*slope_high/eps)**2) + 1",
        f"{_RUSSO}, proof of Proposition 12",
        "derived here",
        "dimension",
        (_FROBENIUS, _ANY_OUTPUT),
        where={"r": _RATIO},
        own_variables=(_FEATURES, *_SLOPES),
        requires=_SLOPE_ORDER,
    ),
    Entry(
        "covering.finite",
        "Log covering number of a finite class",
        "log(n_hypotheses)",
        "A class covers itself",
        "derived here",
        "dimension",
    ),
    Entry(
        "covering.linear",
        "Log covering number of linear functions",
        "dim*out_dim*log(1 + 2*norm_bound*feature_bound/alpha)",
        _VOLUME,
        "derived here",
        "dimension",
        (_FROBENIUS, _SUP),
        own_variables=(_FEATURES, _ALPHA),
    ),
    Entry(
        "covering.quadratic",
        "Log covering number of quadratic forms",
        "dim*(dim + 1)/2*log(1 + 2*norm_bound*feature_bound**2/alpha)",
        _VOLUME,
        "derived here",
        "dimension",
        (_FROBENIUS, _SUP),
        own_variables=(_FEATURES, _ALPHA),
    ),
    Entry(
        "covering.glm",
        "Log covering number of generalised linear functions",
        Use("covering.linear", feature_bound="feature_bound*slope_high"),
        _VOLUME,
        "derived here",
        "dimension",
        (_FROBENIUS, _SUP),
        own_variables=_SLOPES,
    ),
    Entry(
        "osband.eluder-finite",
        "Eluder dimension on finitely many inputs",
        "n_inputs",
        f"{_OSBAND}, Proposition 1",
        "explicit",
        "dimension",
        own_variables=(_INPUTS,),
    ),
    Entry(
        "osband.eluder-linear",
        "Eluder dimension of linear functions with vector outputs",
        "dim*(4*out_dim - 1)*e/(e - 1)*log((1 + (2*feature_bound*norm_bound/eps)**2)*(4*out_dim - 1)) + 1",
        f"{_OSBAND}, Proposition 2",
        "explicit",
        "dimension",
        (_FROBENIUS, "eluder.linear is never larger."),
        own_variables=(_FEATURES,),
    ),
    Entry(
        "osband.eluder-quadratic",
        "Eluder dimension of quadratic forms, as published",
        "dim*(4*dim - 1)*e/(e - 1)*log((1 + (2*dim*feature_bound**2*norm_bound/eps)**2)*(4*dim - 1)) + 1",
        f"{_OSBAND}, Proposition 3",
        "explicit",
        "dimension",
        (_FROBENIUS, "eluder.quadratic is never larger."),
        own_variables=(_FEATURES,),
    ),
    Entry(
        "osband.eluder-glm",
        "Eluder dimension of generalised linear functions with vector outputs",
        "dim*q*e/(e - 1)*log(q*(1 + (2*norm_bound*feature_bound/eps)**2)) + 1",
        f"{_OSBAND}, Proposition 4",
        "false as printed",
        "dimension",
        ("It leaves the link's slope out of the logarithm.",),
        where={"q": f"({_RATIO})**2*(4*out_dim - 2) + 1"},
        own_variables=(_FEATURES, *_SLOPES),
        requires=_SLOPE_ORDER,
        corrected="eluder.glm",
    ),
    Entry(
        "russo.eluder-linear",
        "Eluder dimension of linear functions, as published",
        Use("eluder.linear", feature_bound="1"),
        f"{_RUSSO}, Proposition 11 (Proposition 6 of the 2013 version)",
        "false as printed",
        "dimension",
        (_NO_FEATURES,),
        corrected="eluder.linear",
    ),
    Entry(
        "russo.eluder-glm",
        "Eluder dimension of generalised linear functions, as published",
        Use("eluder.glm", feature_bound="1"),
        f"{_RUSSO}, Proposition 12 (Proposition 7 of the 2013 version)",
        "false as printed",
        "dimension",
        (_NO_FEATURES,),
        requires=_SLOPE_ORDER,
        corrected="eluder.glm",
    ),
    Entry(
        "li-kamath.eluder",
        "Eluder dimension of a binary class, from its star number and threshold dimension",
        "4**max(star_number, threshold_dim)",
        "Li, Kamath, Foster and Srebro 2022",
        "unconfirmed",
        "dimension",
        (
            "All three are measured against one base function; other entries use the pairwise dimension.",
            "The larger of the two is a lower bound.",
        ),
        own_variables=(
            count("star_number", "star number", least=0),
            count("threshold_dim", "threshold dimension", least=0),
        ),
    ),
)
