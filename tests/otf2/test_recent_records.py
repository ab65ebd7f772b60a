"""What OTF2 3.2 has added, with the installed libotf2. tests/systems has 3.2 itself."""

import random
import struct

import pytest

from support.build import CC, SANITIZER_FLAGS, SOURCE
from support.otf2_reading import load_in_python, otf2_print
from support.otf2_writer import Writer
from support.process import run, tarc, tarc_json
from support.script import WORLD, Script
from support.trace_events import View

from drop_in import otf2_flags, preloaded, printed, printed_through_drop_in

pytestmark = pytest.mark.usefixtures("here")
ONLY_LOOKS, NO_ID = 2**64 - 1, 2**32 - 1
MPI, COMM_GROUP, COMM_LOCATION_GROUPS = 4, 5, 7

FUTURE = """
#include <otf2/otf2.h>
#include <string.h>
/* Like any function of libotf2's, it looks into its handles. Theirs begin with a pointer. */
int OTF2_EvtWriter_Future(OTF2_EvtWriter *writer, OTF2_AttributeList *list, OTF2_IdMap *map)
{
    uint64_t words[3];
    const void *handles[] = {writer, list, map};
    for (int i = 0; i < 3; i++)
        memcpy(&words[i], handles[i], sizeof *words);
    return words[0] == words[1] || words[1] == words[2] || words[0] >> 56 != 0;
}
"""

USES_FUTURE = """
#include "otf2_common.h"
int OTF2_EvtWriter_Future(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_IdMap *);
int main(int argc, char **argv)
{
    if (argc > 2)
        return OTF2_Reader_Open(argv[2]) != NULL;
    OTF2_Archive *archive = open_serial(argv[1], "traces");
    define_serial(archive, 1, "work");
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    OTF2_IdMap *map = OTF2_IdMap_CreateFromUint32Array(2, (uint32_t[]){1, 0}, false);
    int failed = OTF2_EvtWriter_Future(writer, list, map);
    OK(OTF2_EvtWriter_Enter(writer, list, 1, 0));
    OTF2_IdMap_Free(map);
    OK(OTF2_AttributeList_Delete(list));
    OK(OTF2_Archive_Close(archive));
    return failed;
}
"""


@pytest.fixture
def script(path):
    return Script(path)


def pairs(archive, **options):
    return sorted((round(sent * 1000), round(received * 1000))
                  for _, sent, _, received in View(archive, **options).arrows)


def test_a_message_is_taken_by_its_probe_whenever_it_is_received(script):
    [sender], (prober, helper) = script.process(0, 2), script.process(1, 2, threads=(0, 1))
    for time in range(4):
        sender.MpiSend(time, 1, WORLD, 7, 8)
    prober.MpiProbe(9, 0, WORLD, 7, ONLY_LOOKS).MpiProbe(10, 0, WORLD, 7, 1)
    prober.MpiProbe(11, 0, WORLD, 7, 2).MpiImrecvRequest(12, 1, 2).MpiRecv(20, 0, WORLD, 7, 8)
    prober.MpiProbe(21, 0, WORLD, 7, 1).MpiMrecv(22, 1, 8)
    helper.MpiMrecv(30, 2, 8).MpiImrecv(40, 2, 8)
    assert pairs(script.write()) == [(0, 40), (1, 30), (2, 20), (3, 22)]
    assert tarc("verify", script.path).stdout.endswith("4 messages matched, no findings\n")


def test_a_message_that_is_taken_and_never_received_keeps_its_place(script):
    sender, receiver = script.ranks(2)
    sender.MpiSend(0, 1, WORLD, 7, 8).MpiSend(1, 1, WORLD, 7, 8)
    receiver.MpiProbe(10, 0, WORLD, 7, 1).MpiRecv(20, 0, WORLD, 7, 8)
    assert pairs(script.write()) == [(0, 10), (1, 20)]
    assert tarc_json("verify", script.path)["open_receives"] == 1


def test_the_wait_in_a_matched_probe_is_the_senders(script):
    sender, receiver = script.ranks(2)
    sender.enter(70, "MPI_Send").MpiSend(70, 1, WORLD, 7, 8).leave(71, "MPI_Send")
    receiver.enter(0, "MPI_Mprobe").MpiProbe(75, 0, WORLD, 7, 1).leave(75, "MPI_Mprobe")
    receiver.enter(80, "MPI_Mrecv").MpiMrecv(85, 1, 8).leave(85, "MPI_Mrecv")
    [wait] = tarc_json("stats", script.write())["waits"]
    assert (wait["region"], wait["cause"], wait["late_rank"], round(wait["seconds"] * 1e9)) == (
        "MPI_Mprobe", "late_sender", 0, 70)


def stream_of_messages(script, count, seed):
    """Several are in flight at a time, and are received out of order. Gives the pairs' times."""
    generator, (sender, receiver) = random.Random(seed), script.ranks(2)
    time, sent, taken, expected = 0, [], {}, []
    while len(expected) < count:
        sender.MpiSend(time, 1, WORLD, 0, 8)
        sent.append(time)
        for _ in range(generator.choice([0, 2, 5])):
            time += 1 + generator.getrandbits(20)
            if sent and len(taken) < 3:
                receiver.MpiProbe(time, 0, WORLD, 0, time)
                taken[time] = sent.pop(0)
            elif taken:
                message = generator.choice(list(taken))
                expected.append((taken.pop(message), time))
                if generator.random() < 0.5:
                    receiver.MpiMrecv(time, message, 8)
                else:
                    receiver.MpiImrecvRequest(time, message, 5).MpiImrecv(time, 5, 8)
        time += 1
    return {*expected, *((begin, probe) for probe, begin in taken.items())}


def paired_times(archive):
    start = tarc_json("info", archive)["first_time"]
    return {(start + sent, start + received) for sent, received in pairs(archive)}


def test_a_cut_keeps_the_pairs_of_the_whole(script):
    expected = stream_of_messages(script, 300, 0)
    assert paired_times(script.write()) == expected
    for first in range(10**7, 10**8, 2 * 10**7):
        tarc("merge", "-f", "-o", "cut.tarc", script.path, f"--from={first}ns")
        assert paired_times("cut.tarc") == {pair for pair in expected if pair[0] >= first}


def test_a_tail_keeps_the_pairs_of_the_whole(script):
    expected = stream_of_messages(script, 25000, 1)
    archive = script.write(env={"TARC_KEEP_LAST": "64k"})
    assert tarc_json("print", archive, "--kind=TailBegins")
    tarc("convert", archive, "a.otf2")
    for kept in paired_times(archive), paired_times_of_otf2("a.otf2"):
        assert 1000 < len(kept) < 20000 and kept <= expected


def paired_times_of_otf2(anchor):
    tarc("convert", anchor, "back.tarc")
    return paired_times("back.tarc")


def test_numbers_of_every_size_go_to_otf2_and_back_over_many_chunks(script):
    generator, [thread] = random.Random(0), script.ranks(1)

    def number(bits):
        return generator.choice([0, 2**bits - 1, generator.getrandbits(generator.randint(1, bits))])
    for time in range(40000):
        extra = ("+", "an", 4, time) if time % 3 == 0 else ()
        thread.MpiProbe(time, number(32), WORLD, number(32), number(64), *extra)
        getattr(thread, generator.choice(["MpiMrecv", "MpiImrecvRequest", "MpiImrecv"]))(
            time, number(64), number(64))
        if time % 100 == 0:
            thread.call(time, "work")
    tarc("convert", script.write(), "a.otf2")
    otf2_print("-Werror", "--silent", "a.otf2")
    tarc("convert", "--effort=fast", "a.otf2", "back.tarc")
    assert tarc("print", "back.tarc").stdout == tarc("print", script.path).stdout


def write_job_by_location_groups(directory):
    """Rank 0 is the second process, and its first location is no thread."""
    with Writer(directory) as archive:
        archive.define("ClockProperties", 10**9, 0, 10, 2**64 - 1)
        archive.define("String", 0, "x")
        archive.define("SystemTreeNode", 0, 0, 0, NO_ID)
        for group in 0, 1:
            archive.define("LocationGroup", group, 0, 1, 0, NO_ID)
        for location, kind, group in (10, 1, 0), (15, 3, 1), (20, 1, 1):
            archive.define("Location", location, 0, kind, int(kind == 1), group)
        archive.define("Group", 0, 0, COMM_LOCATION_GROUPS, MPI, 0, [1, 0])
        archive.define("Group", 1, 0, COMM_GROUP, MPI, 0, [0, 1])
        archive.define("Comm", 0, 0, 1, NO_ID, 0)
        with archive.location(20) as sender, archive.location(10) as receiver, archive.location(15):
            sender.event("MpiSend", 1, 1, 0, 7, 4)
            receiver.event("MpiRecv", 3, 0, 0, 7, 4)
    return archive.anchor


def test_ranks_may_be_listed_by_their_location_groups(tmp_path):
    tarc("convert", anchor := write_job_by_location_groups(tmp_path / "in"), "a.tarc")
    assert View("a.tarc").arrows == [("rank 0", 0, "rank 1", 0.002)]
    tarc("merge", "-o", "two.tarc", "--align=none", "a.tarc",
         write_job_by_location_groups(tmp_path / "other"))
    assert tarc("verify", "two.tarc").stdout.endswith("2 messages matched, no findings\n")
    tarc("convert", "a.tarc", "same.otf2")
    assert printed("same.otf2") == printed(anchor)
    tarc("convert", "--unify", "a.tarc", "unified.otf2")
    otf2_print("-A", "-Werror", "unified.otf2")
    (sender, send), (receiver, _) = load_in_python("unified.otf2")
    assert [send.communicator.location(rank) for rank in (0, 1)] == [sender, receiver]


def test_events_of_a_big_endian_writer_and_a_reader_that_is_older(tmp_path):
    anchor = write_job_by_location_groups(tmp_path / "in")
    (tmp_path / "in/traces/10.evt").write_bytes(
        b"\x03\x23" + struct.pack(">QQBQ", 1, 3, 5, 3)
        + bytes.fromhex("59 08 00 00 02 0107 02 0100  5a 07 02 0100 03 010203  5a 01 00  02 01"))
    assert "newer OTF2 left out: 1" in tarc("convert", anchor, "a.tarc", status=3).stderr
    probe, receive = tarc_json("print", "a.tarc", "--location=10")
    assert (probe["tag"], probe["message_id"], receive["msg_length"]) == (0x107, 0x100, 0x10203)
    tarc("convert", "a.tarc", "back/traces.otf2")
    assert printed_through_drop_in(tmp_path / "a.tarc") == printed("back/traces.otf2")


def test_a_function_of_a_newer_otf2_gets_no_handle_of_tarcs(tmp_path, script):
    compiler = [*CC, *SANITIZER_FLAGS, f"-I{SOURCE}/tests/support", *otf2_flags("--cflags")]
    run(*compiler, "-shared", "-fPIC", "-o", "libfuture.so", "-xc", "-", input=FUTURE)
    run(*compiler, "-o", "writer", "-xc", "-", "-xnone", tmp_path / "libfuture.so",
        *otf2_flags("--libs"), input=USES_FUTURE)
    said = preloaded("./writer", "out").stderr
    assert "uses OTF2_EvtWriter_Future, of a newer OTF2 than tarc knows" in said
    assert len(load_in_python("out/traces.otf2")) == 1 and not list(tmp_path.glob("out/*.tarc"))
    script.ranks(1)[0].call(1, "work")
    assert "'tarc convert'" in preloaded("./writer", "", script.write() / "traces.otf2").stderr
