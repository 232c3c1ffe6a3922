"""The published formulas typed a second time, in plain mpmath and the papers' own letters."""

from mpmath import ceil, e, erf, exp, floor, log, mpf, sqrt

LETTERS = {
    "eps": "e_", "delta": "d", "gamma": "g", "v_max": "V", "n_states": "S", "n_actions": "A", "steps": "T",
    "horizon": "H", "diameter": "D", "noise_sd": "s", "lipschitz": "L", "dim": "p", "out_dim": "q",
    "norm_bound": "Ct", "feature_bound": "Cf", "mean_bound": "C", "eluder_dim": "dE", "log_covering": "lnN",
}  # fmt: skip


def weissman(S, e_, d):
    return ceil(2 * log((2**S - 2) / d) / e_**2)


def general(V, e_, g, zeta, d):
    return 8 * log(4 / (e_ * (1 - g))) / (1 - g) * V / e_ * (zeta + log(2 / d))


def rmax_m(S, A, e_, d, g, V):
    reward = e_ * (1 - g) / 20
    transition = reward / (g * V)
    events = 2**S - 2 if S > 1 else 1
    return ceil(max(2 * log(4 * S * A * events / d) / transition**2, log(8 * S * A / d) / (2 * reward**2)))


def delayed_m(S, A, e_, d, g, V):
    step = e_ * (1 - g) / 3
    return ceil((1 + g * V) ** 2 / (2 * step**2) * log(3 * S * A / d * (1 + S * A / ((1 - g) * step))))


def delayed_mistakes(S, A, e_, d, g, V):
    updates = S * A / (1 - g) / (e_ / 4 * (1 - g) / 3)
    return general(V, e_, g, updates + 2 * delayed_m(S, A, e_ / 4, d / 2, g, V) * updates, d)


def beta_star(s, lnN, d, alpha, T, C):
    return 8 * s**2 * log(exp(lnN) / d) + 2 * alpha * T * (8 * C + sqrt(8 * s**2 * log(4 * T**2 / d)))


def class_term(H, C, dE, s, lnN, T):
    n_f = log(8 * exp(lnN) * T)
    middle = 8 * sqrt(dE * (4 * C + sqrt(2 * s**2 * log(32 * T**3))))
    return 1 + H * C * dE + middle + 8 * sqrt(2 * s**2 * n_f * dE * T)


def theorem_1(H, T, value_lipschitz, **v):
    r, p = (
        class_term(
            H, v[f"mean_bound_{x}"], v[f"eluder_dim_{x}"], v[f"noise_sd_{x}"], v[f"log_covering_{x}"], T
        )
        for x in "rp"
    )
    return v["mean_bound_r"] + v["mean_bound_p"] + r + value_lipschitz * T / (T - 1) * p


def glm(p, Ct, Cf, e_, slope_low, slope_high):
    r = slope_high / slope_low
    return 3 * p * r**2 * e / (e - 1) * log(3 * r**2 * (1 + (2 * Ct * Cf * slope_high / e_) ** 2)) + 1


def ucbvi(formula):
    return lambda H, S, A, T, d: formula(H, S, A, T / H, log(5 * H * S * A * T / d))


BY_HAND = {
    "weissman.samples": weissman,
    "weissman.tail": lambda S, n, e_: (2**S - 2) * exp(-n * e_**2 / 2),
    "weissman.radius": lambda S, n, d: sqrt(2 * log((2**S - 2) / d) / n),
    "weissman.uniform-radius": lambda S, A, n, d: sqrt(2 * log(2**S * n * (n + 1) * S * A / d) / n),
    "multinomial.l2-radius": lambda n, d: 1 / sqrt(n) + sqrt(-log(d) / n),
    "hoeffding.radius": lambda n, d: sqrt(log(2 / d) / 2 / n),
    "hoeffding.uniform-radius": lambda n, d: sqrt(log(2 * n * (n + 1) / d) / 2 / n),
    "howard.normal-mixture": lambda v, rho, d: sqrt((v + rho) * log((v + rho) / (rho * d**2))),
    "li.coin-trials": lambda k, p, d: ceil(2 / p * (k - log(d))),
    "gaussian.l1": lambda distance, s: 2 * erf(distance / sqrt(8) / s),
    "kwik.coin": lambda e_, d: ceil(log(2 / d) / 2 / e_**2),
    "kwik.dice": lambda S, e_, d: ceil(2 * S * log(2 * S / d) / e_**2),
    "kwik.dice-by-coins": lambda S, e_, d: ceil(log(2 / (d / S)) / 2 / (2 * e_ / S) ** 2),
    "kwik.noisy-union": lambda k, B, e_, d: (k - 1) * ceil(128 * log(k * k / d) / e_**2) + k * B,
    "nouri.observation-8": lambda S, A, e_, d: S * A * weissman(S, e_, d),
    "nouri.eq-4.6": lambda loss, s: sqrt(loss) / s,
    "nouri.lemma-17": lambda e_, d: floor(log(2 / d) * (sqrt(18 * e_**2 / log(2 / d) + 1) + 1) / e_**2) + 2,
    "nouri.lemma-24": lambda g, V, eps_T: g * V * eps_T / (1 - g),
    "nouri.eq-b.5": lambda e_, g, r_max: max(0, ceil(log(e_ * (1 - g) / r_max, g))),
    "pac-mdp.general": general,
    "kwik-rmax.pac-mdp": lambda V, e_, g, B, B_R, d: general(V, e_, g, B + B_R, d),
    "ckwik-rmax.pac-mdp": lambda V, e_, g, B, d: (
        ceil(log(4 * V / e_) / (1 - g)) * 2 / (e_ / (4 * V)) * (B + 1 + log(2 / d))
    ),
    "rmax.samples": rmax_m,
    "rmax.pac-mdp": lambda S, A, e_, d, g, V: general(V, e_, g, S * A * rmax_m(S, A, e_, d, g, V), d),
    "delayed-q.samples": delayed_m,
    "delayed-q.pac-mdp": delayed_mistakes,
    "ucrl2.regret": lambda D, S, A, T, d: 34 * D * S * sqrt(A * T * log(T / d)),
    "ucrl2.steps": lambda D, S, A, e_, d: ceil(4 * (34 * D * S / e_) ** 2 * A * log(34 * D * S * A / d / e_)),
    "ucrl2.logarithmic-regret": lambda D, S, A, T, d, e_: 1156 * (D * S) ** 2 * A * log(T / d) / e_ + e_ * T,
    "ucrl2.reward-radius": lambda S, A, T, d, n: sqrt(3.5 * log(2 * S * A * T / d) / (n or 1)),
    "ucrl2.transition-radius": lambda S, A, T, d, n: sqrt(14 * S * log(2 * A * T / d) / (n or 1)),
    "ucbvi.hoeffding-regret": ucbvi(
        lambda H, S, A, K, L: 20 * H**1.5 * L * sqrt(S * A * K) + 250 * (H * S * L) ** 2 * A
    ),
    "ucbvi.bernstein-regret": ucbvi(
        lambda H, S, A, K, L: (
            30 * H * L * sqrt(S * A * K) + 2500 * (H * S * L) ** 2 * A + 4 * H**1.5 * sqrt(K * L)
        )
    ),
    "ucbvi.refined-hoeffding-regret": ucbvi(
        lambda H, S, A, K, L: e * (10 * H * L * sqrt(S * A * K * H) + mpf(8) / 3 * (H * S * L) ** 2 * A)
    ),
    "ucbvi.refined-bernstein-regret": ucbvi(
        lambda H, S, A, K, L: (
            e * (24 * L * H * sqrt(S * A * K) + 616 * (H * S * L) ** 2 * A + 4 * sqrt(H**3 * K * L))
        )
    ),
    "abbasi.radius-by-count": lambda s, p, n, Cf, lam, d, Ct: (
        s * sqrt(p * log((lam + n * Cf**2) / (lam * d))) + sqrt(lam) * Ct
    ),
    "abbasi.potential": lambda p, n, Cf, lam: 2 * (p * log((p * lam + n * Cf**2) / p) - log(lam**p)),
    "chowdhury-gopalan.multiplier": lambda Ct, s, information_gain, d: (
        Ct + s * sqrt(2 * information_gain + 2 - 2 * log(d))
    ),
    "osband.beta": beta_star,
    "osband.class-term": class_term,
    "osband.regret": theorem_1,
    "osband.width-count": lambda beta, e_, H, dE: (4 * beta / e_**2 + H) * dE,
    "osband.eluder-linear": lambda p, q, Cf, Ct, e_: (
        p * (4 * q - 1) * e / (e - 1) * (log(1 + (2 * Cf * Ct / e_) ** 2) + log(4 * q - 1)) + 1
    ),
    "osband.eluder-quadratic": lambda p, Cf, Ct, e_: (
        p * (4 * p - 1) * e / (e - 1) * (log(1 + (2 * p * Cf**2 * Ct / e_) ** 2) + log(4 * p - 1)) + 1
    ),
    "eluder.linear": lambda p, Ct, Cf, e_: glm(p, Ct, Cf, e_, 1, 1),
    "eluder.glm": glm,
    "covering.linear": lambda p, q, Ct, Cf, alpha: log((1 + 2 * Ct * Cf / alpha) ** (p * q)),
    "russo.regret": lambda dE, C, s, lnN, T: (
        1 + (dE + 1) * C + 4 * sqrt(dE * T * beta_star(s, lnN, 1 / (2 * T), 1 / T**2, T, C))
    ),
    "russo.regret-finite": lambda dE, C, s, n_hypotheses, T: (
        1 + (dE + 1) * C + 4 * sqrt(dE * T * beta_star(s, log(n_hypotheses), 1 / (2 * T), 0, T, C))
    ),
}
