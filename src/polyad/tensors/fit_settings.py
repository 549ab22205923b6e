"""The settings of one fit."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.types import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt


class FitSettings(BaseModel):
    """The settings of `fit`, which docs/solvers.md lists. A value out of range raises Pydantic's ValidationError.

    The objective is the summed squared error, plus l1 * sum |p| + l2 * sum p^2 over the parameters p.

    >>> FitSettings(rank=20, solver="gradient").optimiser
    'adadelta'
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rank: PositiveInt | Literal["full"] = 50
    solver: Literal["least-squares", "gradient"] = "least-squares"
    l2: NonNegativeFloat | None = None  # unset: least squares chooses it, and the gradient solver uses none
    held_out: Annotated[float, Field(ge=0, le=0.5)] = 0.1

    # Alternating least squares.
    sweeps: NonNegativeInt = 50
    tolerance: NonNegativeFloat = 0.01
    inner_steps: PositiveInt = 2

    # The gradient solver.
    optimiser: Literal["adadelta", "adagrad", "sgd"] = "adadelta"
    schedule: Literal["alternating", "joint"] = "alternating"
    l1: NonNegativeFloat = 0.0
    learning_rate: PositiveFloat = 0.01
    rho: Annotated[float, Field(gt=0, lt=1)] = 0.95
    epsilon: PositiveFloat = 1e-6
    batch_size: PositiveInt = 100
    start_scale: PositiveFloat = 0.01
    iterations: PositiveInt = 500
    rounds: PositiveInt = 50
    factor_iterations: PositiveInt = 10
    stopping_rise: NonNegativeFloat = 1e-6

    @model_validator(mode="after")
    def _validate_l1(self) -> Self:
        if self.l1 and self.solver != "gradient":
            raise ValueError('l1 needs solver = "gradient"')
        return self
