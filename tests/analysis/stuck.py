"""The JSON of tarc stuck in plain lists, for jobs of one world."""


def expand(rank_set):
    return [rank for part in rank_set for rank in range(part["first"], part["last"] + 1)]


def cycles(report, certain=True):
    return [[member["rank"] for member in cycle["ranks"]]
            for cycle in report["cycles"] if cycle["certain"] == certain]
