"""The certificate of the built-in Gaussian process."""

from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.variables import Variable

ENTRIES = (
    Entry(
        "gp.l2-radius",
        "Euclidean error of a Gaussian process's mean, for all outputs, actions and steps at once",
        "sqrt(variance)*(norm_bound*sqrt(out_dim)*(1 + sqrt(neglected/ridge))"
        " + noise_sd*sqrt((out_dim*log_det + 2*log(n_actions/delta))/ridge))",
        "Abbasi-Yadkori, Pál and Szepesvári 2011, Theorem 1, in the kernel's function space",
        "derived here",
        "radius",
        (
            "Each output has norm at most norm_bound, for a kernel fixed in advance with k(x, x) = 1.",
            "The noise's coordinates are independent and noise_sd-sub-Gaussian. Inputs may be adaptive.",
        ),
        own_variables=(
            Variable("variance", "posterior variance at the query", "[0, 1]", r"\sigma_t^2"),
            Variable("ridge", "regulariser added to the kernel matrix K", latex=r"\lambda"),
            Variable("log_det", "ln det(I + K/ridge)", "[0, inf)", r"\Gamma"),
            Variable(
                "neglected",
                "summed squared error of a low-rank kernel; 0 for an exact process",
                "[0, inf)",
                r"\nu",
                default="0",
            ),
        ),
    ),
)
