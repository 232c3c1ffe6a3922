"""The built-in families by name."""

from kwikcheck.worlds.families.base import Family
from kwikcheck.worlds.families.finite import Finite
from kwikcheck.worlds.families.kernel import Linear, Rkhs
from kwikcheck.worlds.families.lipschitz import Factored, Lipschitz
from kwikcheck.worlds.families.tabular import Tabular

FAMILIES: dict[str, Family] = {
    family.name: family for family in (Tabular(), Lipschitz(), Factored(), Linear(), Rkhs(), Finite())
}
