"""The ``progress=`` argument."""

from collections.abc import Callable

Progress = bool | Callable[[int, int], object] | None


class Bar:
    """A tqdm bar in the form of a progress callback."""

    def __init__(self, total: int) -> None:
        from tqdm.auto import tqdm

        self._bar = tqdm(total=total)

    def __call__(self, done: int, total: int) -> None:
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()
