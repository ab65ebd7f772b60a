/* An OTF2 program that writes two ranks, of which the second is 50 messages behind. */
#include <otf2/otf2.h>

enum { MESSAGES = 9000, LAG = 50, RANKS = 2 };

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                            bool final)
{
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Both ends have it, and it does not compress. */
static uint64_t size_of(uint64_t number)
{
    return number * number * 0x9e3779b97f4a7c15u >> 1;
}

static void define(OTF2_GlobalDefWriter *names)
{
    const uint64_t members[RANKS] = {0, 1};
    OTF2_GlobalDefWriter_WriteClockProperties(names, 1000000000, 0, 1000000,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(names, 0, "main");
    OTF2_GlobalDefWriter_WriteRegion(names, 0, 0, 0, 0, OTF2_REGION_ROLE_FUNCTION,
                                     OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, 0, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(names, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(names, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(names, rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           MESSAGES + 2, rank);
    }
    for (uint32_t id = 0; id < 2; id++)
        OTF2_GlobalDefWriter_WriteGroup(
            names, id, 0, id ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS,
            OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, RANKS, members);
    OTF2_GlobalDefWriter_WriteComm(names, 0, 0, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

int main(void)
{
    static const OTF2_FlushCallbacks flushing = {flush, NULL};
    OTF2_Archive *archive = OTF2_Archive_Open("ring", "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                              1 << 22, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_EvtWriter *writers[RANKS];
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        writers[rank] = OTF2_Archive_GetEvtWriter(archive, rank);
        OTF2_EvtWriter_Enter(writers[rank], NULL, 1, 0);
    }
    for (uint64_t number = 0; number < MESSAGES + LAG; number++) {
        if (number < MESSAGES)
            OTF2_EvtWriter_MpiSend(writers[0], NULL, 10 + 2 * number, 1, 0, 0, size_of(number));
        if (number >= LAG)
            OTF2_EvtWriter_MpiRecv(writers[1], NULL, 11 + 2 * number, 0, 0, 0,
                                   size_of(number - LAG));
    }
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        OTF2_EvtWriter_Leave(writers[rank], NULL, 1000000, 0);
        OTF2_Archive_CloseEvtWriter(archive, writers[rank]);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive));
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
