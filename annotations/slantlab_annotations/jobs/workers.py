"""Which workers are alive. Celery's remote control is off, so each worker says so in the database."""

from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from slantlab_annotations.jobs.models import QUEUES, Worker
from slantlab_annotations.jobs.pulse import Pulse

_SECONDS_BETWEEN_SIGNS = 5
_ALIVE_FOR = timedelta(seconds=3 * _SECONDS_BETWEEN_SIGNS)


class Presence(Pulse):
    def __init__(self, worker: str, queues: list[str]) -> None:
        self.worker, self.queues = worker, queues
        super().__init__(self._sign, _SECONDS_BETWEEN_SIGNS)

    def _sign(self) -> None:
        Worker.objects.update_or_create(name=self.worker, defaults={"queues": self.queues, "seen_at": Now()})

    def stop(self) -> None:
        super().stop()
        Worker.objects.filter(name=self.worker).delete()


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - _ALIVE_FOR).order_by("name")


def unserved_queues() -> list[str]:
    served = {queue for queues in live_workers().values_list("queues", flat=True) for queue in queues}
    return sorted(set(QUEUES.values()) - served)
