"""A migration's step: before format 3, a request to forget did not keep what it hides."""

from memgraph.core.forgetting import requests
from memgraph.core.forgetting.links import Links
from memgraph.store.sql import rows
from memgraph.store.sql.database import Sql


def settle_requests(sql: Sql) -> None:
    for (key,) in sql.all("SELECT DISTINCT owner FROM records WHERE kind = 'forget_request'"):
        links = Links(record for record, _ in rows.dump(sql, key))
        settled = [requests.settled(own, links, links) for own in links if requests.is_request(own)]
        (seq,) = sql.one("SELECT seq FROM owners WHERE id = :key", key=key)
        rows.update(sql, key, seq, settled)
