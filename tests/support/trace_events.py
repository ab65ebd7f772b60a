"""Trace Event JSON, read by the rules of its viewers."""

import json

import pytest

from .process import tarc


class View:
    """Events are taken in the order of time, and an arrow's end needs an open slice or a mark."""

    def __init__(self, source, *options, status=0):
        self.messages = tarc("convert", "-f", source, "out.json", *options, status=status).stderr
        with open("out.json", encoding="utf-8") as file:
            self.text = file.read()
        events = json.loads(self.text, parse_constant=pytest.fail)["traceEvents"]
        self.slices, self.spans, self.arrows, self.samples, self.marks = [], [], [], [], []
        self.arguments = []  # of slices and spans: the phase, the time, and those
        processes, stacks, starts, spans = {}, {}, {}, {}
        for event in sorted(events, key=lambda event: event["ts"]):
            phase, time, stack = event["ph"], event["ts"], stacks.setdefault(event["tid"], [])
            process = processes.get(event["pid"])
            if phase in "BEbe" and "args" in event:
                self.arguments.append((phase, time, event["args"]))
            if event.get("name") == "process_name" and phase == "M":
                processes[event["pid"]] = event["args"]["name"]
            elif phase == "B":
                stack.append((event["name"], time))
            elif phase == "E":
                self.slices.append((process, *stack.pop(), time))
            elif phase in "be":
                key = (process, event["name"], event["cat"], event["id2"]["local"])
                assert (key in spans) == (phase == "e")
                if phase == "b":
                    spans[key] = time
                else:
                    self.spans.append((process, event["name"], spans.pop(key), time))
            elif phase == "C":
                self.samples.append((process, event["name"], time, event["args"]["value"]))
            elif phase == "i":
                self.marks.append((process, event["name"], time, event["args"]))
            elif phase in "sf":
                assert (self.marks[-1][0], self.marks[-1][2]) == (process, time)
                if phase == "s":
                    starts[event["cat"], event["id"]] = (process, time)
                else:
                    assert event["bp"] == "e"
                    self.arrows.append((*starts.pop((event["cat"], event["id"])), process, time))
        assert not starts and not spans and not any(stacks.values())
