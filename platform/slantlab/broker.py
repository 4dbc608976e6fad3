from collections.abc import Mapping
from typing import Any

from psycopg.conninfo import make_conninfo


def pgmq_connection(database: Mapping[str, Any]) -> str:
    """The connection string that takes pgmq to Django's database.

    pgmq keeps five fields of the string, joins them again without quoting, and drops options such as `sslmode`.
    So each value is quoted twice, and the options travel behind the database's name.
    """
    given = {"host": "HOST", "port": "PORT", "user": "USER", "password": "PASSWORD", "dbname": "NAME"}
    values = {key: database.get(name) or "" for key, name in given.items()} | database.get("OPTIONS", {})
    quoted = {key: make_conninfo("", **{key: value}).partition("=")[2] for key, value in values.items()}
    options = [f"{key}={quoted.pop(key)}" for key in values if key not in given]
    return make_conninfo("", **quoted | {"dbname": " ".join([quoted["dbname"], *options])})
