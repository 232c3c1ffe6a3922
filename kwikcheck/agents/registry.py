"""The built-in agents by name. They are given as text, so that listing them imports nothing."""

_PLACES = {
    "rmax": "finite.rmax:Rmax",
    "factored-rmax": "finite.rmax:FactoredRmax",
    "kwik-rmax": "finite.rmax:KwikRmax",
    "ckwik-rmax": "finite.rmax:CkwikRmax",
    "ckwik-rmax-printed": "finite.rmax:PrintedCkwikRmax",
    "mbie-eb": "finite.rmax:MbieEb",
    "delayed-q": "finite.delayed_q:DelayedQ",
    "ucrl2": "finite.ucrl2:Ucrl2",
    "ucbvi": "finite.ucbvi:Ucbvi",
    "psrl": "posterior.tabular:Psrl",
    "epsilon-greedy": "finite.dithering:EpsilonGreedy",
    "boltzmann": "finite.dithering:Boltzmann",
    "fitted-rmax": "control.rmax_family:fitted_rmax",
    "cf-rmax": "control.rmax_family:cf_rmax",
    "ff-rmax": "control.rmax_family:ff_rmax",
    "dre": "control.rmax_family:dre",
    "mre": "control.rmax_family:mre",
}
AGENTS = {name: f"kwikcheck.agents.{place}" for name, place in _PLACES.items()}
