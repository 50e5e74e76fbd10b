"""What the stages may ask of whatever runs their jobs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, Self, TypeVar

Result = TypeVar("Result", covariant=True)
T = TypeVar("T")


class Job(Protocol[Result]):
    """Work that pickles."""

    @property
    def needs(self) -> Sequence[str]:
        """The keys of the shared values that it reads."""

    @property
    def libraries(self) -> Sequence[str]:
        """Modules to import before its clock starts."""

    @property
    def threads(self) -> int:
        """The cores that it fills. It is sure of their share of the memory."""

    def __call__(self, shared: Mapping[str, Any]) -> Result: ...


class JobError(Exception):
    """A job raised, hung, crashed or ran out of memory. The message says which."""

    @staticmethod
    def of(error: BaseException) -> "JobError":
        if isinstance(error, JobError):
            return error
        if isinstance(error, MemoryError):
            return JobError(f"ran out of memory: {error}")
        # A file's name can put bytes in a message that no record could hold.
        message = str(error).encode(errors="backslashreplace").decode()
        return JobError(f"{type(error).__name__}: {message}"[:2000])


class Executor(ABC):
    """Call `share` before submitting the jobs that need it, and `close` at the end."""

    slots: int
    """How many jobs can run at once."""
    cores = 1
    """How many of those slots one job may fill with its threads."""

    def __init__(self) -> None:
        self.shared: dict[str, Any] = {}

    def share(self, key: str, value: Any) -> None:
        """Make a value available to jobs. A worker gets it once, unless it is short of memory."""
        self.shared[key] = value

    @abstractmethod
    def submit(self, job: Job[T], timeout: float) -> Future[T]:
        """Run a job. Whatever goes wrong with it, the future raises JobError."""

    def abandon(self) -> None:  # noqa: B027 - nothing to do where jobs end within `submit`
        """End the running jobs now. The executor stays usable."""

    def close(self) -> None:
        self.shared.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
