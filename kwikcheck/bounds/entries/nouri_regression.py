"""Kernel regression in Nouri's 2011 dissertation, as printed and corrected.

Its C_T is `lipschitz` squared, its λ_n is `noise_sd` squared, and its d_var is the L1 distance.
"""

from kwikcheck.bounds.entry import Entry, Use
from kwikcheck.bounds.variables import POSITIVE_NOISE, Variable

_GAUSSIAN = "Noise is Gaussian, and noise_sd² is the least eigenvalue of its covariance."
_FIXED = "The inputs and weights are fixed before the noise is drawn."
_LOSS = Variable("loss", "bound on the squared distance between the means", "[0, inf)", r"\mathcal{L}")
_NEIGHBOURS = (
    Variable("weight_squares", "Σk²/(Σk)², the sum of the squared normalised weights", "(0, 1]", "W"),
    Variable(
        "mean_square_distance", "mean of the neighbours' squared distances", "[0, inf)", r"\overline{r^2}"
    ),
)
_CELL = Variable("square_diameter", "largest squared distance within the cell", "[0, inf)", r"\Delta")

ENTRIES = (
    Entry(
        "nouri.eq-4.4",
        "Loss that CKWIK-KR minimises over the number of neighbours",
        "sqrt(log(2/delta)*weight_squares/2) + lipschitz**2*mean_square_distance",
        "Nouri 2011, Eq. 4.4",
        "false as printed",
        "radius",
        ("It is meant to bound the squared error of the mean, but knows neither noise nor dimension.",),
        own_variables=_NEIGHBOURS,
        corrected="nouri.lemma-16-corrected",
    ),
    Entry(
        "nouri.lemma-16",
        "Squared error of kernel regression on c neighbours",
        Use("nouri.eq-4.4"),
        "Nouri 2011, Lemma 16",
        "false as printed",
        "radius",
        ("The proof puts Hoeffding's bound for one bounded scalar on a squared norm of Gaussian noise.",),
        corrected="nouri.lemma-16-corrected",
    ),
    Entry(
        "nouri.lemma-16-corrected",
        "Squared error of kernel regression on c neighbours, with the noise and its dimension",
        "(noise_sd*sqrt(weight_squares)*(sqrt(out_dim) + sqrt(2*log(1/delta)))"
        " + lipschitz*sqrt(mean_square_distance))**2",
        "Nouri 2011, Lemma 16, by the triangle inequality and the tail of a sub-Gaussian norm",
        "derived here",
        "radius",
        (_FIXED, "The weights do not grow with distance."),
        own_variables=_NEIGHBOURS,
    ),
    Entry(
        "nouri.eq-4.6",
        "L1 distance between two Gaussians, from the squared distance of their means",
        "sqrt(loss/noise_sd**2)",
        "Nouri 2011, Eq. 4.6, after Li 2009, Lemma 19",
        "explicit",
        "radius",
        (_GAUSSIAN,),
        own_variables=(_LOSS, POSITIVE_NOISE),
    ),
    Entry(
        "nouri.eq-4.7",
        "L1 accuracy that CKWIK-KR states",
        "noise_sd**2*loss",
        "Nouri 2011, Eq. 4.7 and Algorithm 5",
        "false as printed",
        "radius",
        (_GAUSSIAN, "It multiplies by the variance where Eq. 4.6 divides and takes a root."),
        own_variables=(_LOSS, POSITIVE_NOISE),
        corrected="nouri.eq-4.6",
    ),
    Entry(
        "gaussian.l1",
        "Exact L1 distance between two Gaussians whose means are a given distance apart",
        "2*erf(distance/(2*sqrt(2)*noise_sd))",
        "Integration along the line through the two means",
        "derived here",
        "radius",
        ("Both have covariance noise_sd² times the identity.",),
        own_variables=(Variable("distance", "distance between the means", "[0, inf)", "r"), POSITIVE_NOISE),
    ),
    Entry(
        "nouri.lemma-17",
        "Nearby samples that bring the squared error of kernel regression within eps",
        "floor(18/(sqrt(18*eps**2/log(2/delta) + 1) - 1) + 1) + 1",
        "Nouri 2011, Lemma 17 (restated as Lemma 27): the least whole number above Eq. 4.19",
        "false as printed",
        "samples",
        ("It rests on Lemma 16, so it knows neither noise nor dimension.",),
        corrected="nouri.lemma-17-corrected",
    ),
    Entry(
        "nouri.lemma-17-corrected",
        "Nearby samples that bring the squared error within eps, with the noise and its dimension",
        "max(1, ceil((1 + e)**2/(4*e)*noise_sd**2*(sqrt(out_dim) + sqrt(2*log(1/delta)))**2"
        "/((1 - 1/sqrt(2))**2*eps)))",
        "Nouri 2011, Lemma 17, from the corrected Lemma 16 and Kantorovich's inequality",
        "derived here",
        "samples",
        (
            _FIXED,
            "The samples lie within a squared distance eps/(2·lipschitz²) of the query.",
            "The Gaussian kernel is at least that wide, so the weights differ by a factor e at most.",
        ),
    ),
    Entry(
        "nouri.eq-6.3",
        "Squared error of the average in a cell",
        "sqrt(log(2/delta)/(2*n**2)) + square_diameter*lipschitz**2",
        "Nouri 2011, Eq. 6.3",
        "false as printed",
        "radius",
        ("For delta below 0.27 its first term is less than Hoeffding's log(2/delta)/(2n).",),
        own_variables=(_CELL,),
        corrected="nouri.eq-6.3-corrected",
    ),
    Entry(
        "nouri.eq-6.3-corrected",
        "Squared error of the average in a cell, by Hoeffding's inequality for each coordinate",
        "(sqrt(out_dim*log(2*out_dim/delta)/(2*n)) + lipschitz*sqrt(square_diameter))**2",
        "Nouri 2011, Eq. 6.3, by Hoeffding's inequality and the triangle inequality",
        "derived here",
        "radius",
        ("Each coordinate of a sample lies in [0, 1].", "The inputs are fixed in advance."),
        own_variables=(_CELL,),
    ),
)
