import logging
import threading
from collections.abc import Callable

from django.db import Error, connection

logger = logging.getLogger(__name__)


class Pulse(threading.Thread):
    """Writes to the database at an interval, on its own connection, while the main thread computes."""

    def __init__(self, write: Callable[[], object], seconds: float) -> None:
        super().__init__(daemon=True)
        self._write, self._seconds, self._stopping = write, seconds, threading.Event()

    def run(self) -> None:
        while True:
            try:
                self._write()
            except Error as error:
                logger.warning("The database did not answer: %s", error)
                connection.close()
            if self._stopping.wait(self._seconds):
                connection.close()
                return

    def stop(self) -> None:
        self._stopping.set()
        self.join()
