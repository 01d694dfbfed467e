"""The lab's Prometheus."""

import json
import urllib.parse
import urllib.request

from .waiting import until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url, data=None):
    with DIRECT.open(url, data, timeout=10) as answer:
        return answer.read().decode()


class Prometheus:
    def __init__(self, machine):
        self.url = f"http://{machine.address}:9090"

    def __call__(self, query):
        """The labels of each series, with its value under "value"."""
        answer = json.loads(fetch(f"{self.url}/api/v1/query", urllib.parse.urlencode({"query": query}).encode()))
        return [{**series["metric"], "value": float(series["value"][1])} for series in answer["data"]["result"]]

    def shows(self, query, seconds=60):
        return until(lambda: self(query), seconds, lambda: query)

    def forgets(self, query):
        until(lambda: not self(query), what=lambda: self(query))
