"""The cross product on the `factored` family. It is apart so that other KWIK learners need no compiler."""

from functools import partial

from kwikcheck.contracts import Spec
from kwikcheck.learners.factored_regression import OnParents
from kwikcheck.learners.kernel_regression import KernelRegression
from kwikcheck.learners.kwik.abstaining import Abstaining
from kwikcheck.learners.kwik.claims import kwik_claim
from kwikcheck.learners.products import L2


class KernelProduct(OnParents):
    """Each output has a `ckwik-kr` on its parents, made to abstain."""

    claim = kwik_claim("factored", "l2", "ckwik-fkr.mistakes")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, partial(Abstaining, learner=KernelRegression), L2)
