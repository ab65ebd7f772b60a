/* Writes what OTF2 3.2 has added, for a library that comes without its headers: otf2_3_2 PATH */
#include "../support/otf2_common.h"

#include <otf2/OTF2_EventSizeEstimator.h>

#define EVENT(name, ...)                                                                           \
    OTF2_ErrorCode OTF2_EvtWriter_##name(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp,   \
                                         __VA_ARGS__);                                             \
    size_t OTF2_EventSizeEstimator_GetSizeOf##name##Event(OTF2_EventSizeEstimator *)
EVENT(MpiProbe, uint32_t, OTF2_CommRef, uint32_t, uint64_t);
EVENT(MpiMrecv, uint64_t, uint64_t);
EVENT(MpiImrecvRequest, uint64_t, uint64_t);
EVENT(MpiImrecv, uint64_t, uint64_t);

enum { OPENMP_TARGET = 25, CANCEL = 39, KERNEL = 40, COMM_LOCATION_GROUPS = 7, ROUNDS = 64 };

static void define(OTF2_GlobalDefWriter *all)
{
    static const uint64_t ranks[] = {0, 1};
    OK(OTF2_GlobalDefWriter_WriteClockProperties(all, 1000, 0, ROUNDS, OTF2_UNDEFINED_TIMESTAMP));
    OK(OTF2_GlobalDefWriter_WriteString(all, 0, "name"));
    OK(OTF2_GlobalDefWriter_WriteAttribute(all, 0, 0, 0, OTF2_TYPE_UINT64));
    OK(OTF2_GlobalDefWriter_WriteSystemTreeNode(all, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    for (uint32_t rank = 0; rank < 2; rank++) {
        OK(OTF2_GlobalDefWriter_WriteLocationGroup(all, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                   0, OTF2_UNDEFINED_LOCATION_GROUP));
        OK(OTF2_GlobalDefWriter_WriteLocation(all, 10 + rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                              (uint64_t)ROUNDS * (rank ? 6 : 2), rank));
        OK(OTF2_GlobalDefWriter_WriteRegion(all, rank, 0, 0, 0, rank ? KERNEL : CANCEL,
                                            OPENMP_TARGET, 0, 0, 0, 0));
    }
    OK(OTF2_GlobalDefWriter_WriteGroup(all, 0, 0, COMM_LOCATION_GROUPS, OTF2_PARADIGM_MPI, 0, 2,
                                       ranks));
    OK(OTF2_GlobalDefWriter_WriteGroup(all, 1, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
                                       2, ranks));
    OK(OTF2_GlobalDefWriter_WriteComm(all, 0, 0, 1, OTF2_UNDEFINED_COMM, 0));
}

static void exchange(OTF2_EvtWriter *sender, OTF2_EvtWriter *receiver, OTF2_AttributeList *list,
                     uint64_t round)
{
    uint64_t id = (UINT64_C(1) << round) - 1, bytes = UINT64_MAX >> round;
    uint32_t tag = (uint32_t)id;
    OK(OTF2_EvtWriter_MpiSend(sender, NULL, round, 1, 0, tag, 4));
    OK(OTF2_EvtWriter_MpiSend(sender, NULL, round, 1, 0, tag, 4));
    OK(OTF2_AttributeList_AddUint64(list, 0, round));
    OK(OTF2_EvtWriter_MpiProbe(receiver, list, round, 0, 0, tag, OTF2_UNDEFINED_UINT64));
    OK(OTF2_EvtWriter_MpiProbe(receiver, NULL, round, 0, 0, tag, id));
    OK(OTF2_EvtWriter_MpiMrecv(receiver, NULL, round, id, bytes));
    OK(OTF2_EvtWriter_MpiProbe(receiver, NULL, round, 0, 0, tag, id));
    OK(OTF2_EvtWriter_MpiImrecvRequest(receiver, NULL, round, id, round));
    OK(OTF2_EvtWriter_MpiImrecv(receiver, NULL, round, round, bytes));
}

int main(int argc, char **argv)
{
    OTF2_Archive *archive = open_serial(argv[argc - 1], "traces");
    OTF2_EvtWriter *sender = OTF2_Archive_GetEvtWriter(archive, 10);
    OTF2_EvtWriter *receiver = OTF2_Archive_GetEvtWriter(archive, 11);
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    for (uint64_t round = 0; round < ROUNDS; round++)
        exchange(sender, receiver, list, round);
    define(OTF2_Archive_GetGlobalDefWriter(archive));
    OK(OTF2_AttributeList_Delete(list));
    OK(OTF2_Archive_Close(archive));

    OTF2_EventSizeEstimator *estimator = OTF2_EventSizeEstimator_New();
    printf("%zu %zu %zu %zu\n", OTF2_EventSizeEstimator_GetSizeOfMpiProbeEvent(estimator),
           OTF2_EventSizeEstimator_GetSizeOfMpiMrecvEvent(estimator),
           OTF2_EventSizeEstimator_GetSizeOfMpiImrecvRequestEvent(estimator),
           OTF2_EventSizeEstimator_GetSizeOfMpiImrecvEvent(estimator));
    OK(OTF2_EventSizeEstimator_Delete(estimator));
}
