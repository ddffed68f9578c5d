"""Records that hold one row of each of their arrays for each sample."""

from typing import Self

import numpy as np

from afb_dag.model.arrays import Bools, Ints


class Rows:
    """The base of a dataclass whose fields are all arrays of one length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        rows = np.arange(len(self))[chosen]
        return type(self)(*(np.take(values, rows, axis=0) for values in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))
