import dj_database_url
from pgmq.base import PGMQConfig
from psycopg.conninfo import conninfo_to_dict

from slantlab.broker import pgmq_connection


def test_the_broker_connects_exactly_as_django_does():
    database = dj_database_url.parse("postgresql://ada:it%27s%20a%5C@/news?host=/my%20home&sslmode=require")
    assert conninfo_to_dict(PGMQConfig(conn_string=pgmq_connection(database)).dsn) == {
        "host": "/my home",
        "port": "",
        "user": "ada",
        "password": "it's a\\",
        "dbname": "news",
        "sslmode": "require",
    }
