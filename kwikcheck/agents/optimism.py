"""Rules that turn an estimated backup and its certificate into an optimistic one.

`expected` is T̂V, the next state's value under the estimated law, and `epsilon` that law's L1 certificate.
"""

from kwikcheck.runtime.jit import kernel

THRESHOLD, PRINTED, CORRECTED = range(3)
RULES = {"threshold": THRESHOLD, "printed": PRINTED, "corrected": CORRECTED}


@kernel
def knownness(epsilon: float, known_below: float) -> float:
    """ψ of Nouri 2011, Definition 13, clipped at 0. `known_below` is its ε_T."""
    if epsilon <= known_below:
        return 1.0
    return (1.0 - epsilon) / (1.0 - known_below) if epsilon < 1.0 else 0.0


@kernel
def printed_backup(reward: float, expected: float, psi: float, gamma: float, v_max: float) -> float:
    """Nouri 2011, Eq. 3.12: the share 1 − ψ of the next state is worth V_max. This is not optimistic."""
    return reward + gamma * (psi * expected + (1.0 - psi) * v_max)


@kernel
def corrected_backup(
    reward: float, expected: float, epsilon: float, gamma: float, v_min: float, v_max: float
) -> float:
    """Optimistic whenever the certificate holds, since |(T − T̂)·V| ≤ (ε/2)·(V_max − V_min)."""
    return min(v_max, reward + gamma * min(v_max, expected + 0.5 * min(epsilon, 2.0) * (v_max - v_min)))


@kernel
def optimistic_backup(
    rule: int,
    reward: float,
    expected: float,
    epsilon: float,
    known_below: float,
    gamma: float,
    v_min: float,
    v_max: float,
) -> float:
    """Q(s, a) under one of `RULES`. The threshold rule is Rmax's: a pair is known, or worth V_max."""
    if rule == PRINTED:
        return printed_backup(reward, expected, knownness(epsilon, known_below), gamma, v_max)
    if rule == CORRECTED:
        return corrected_backup(reward, expected, epsilon, gamma, v_min, v_max)
    return reward + gamma * expected if epsilon <= known_below else v_max
