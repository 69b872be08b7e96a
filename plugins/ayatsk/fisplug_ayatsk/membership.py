import math
from dataclasses import dataclass
from typing import final

from fisplug import CompositeMembership, parameter


@final
@dataclass(frozen=True)
class CompositeExponential(CompositeMembership):
    """mu = k^(-1 + exp(-(x - center)^2 / (2 width^2))), never below 1/k.

    Equation 35 of the article.
    """

    k: float = parameter(2.0, above=1)

    @property
    def depth(self) -> float:
        return math.log(self.k)
