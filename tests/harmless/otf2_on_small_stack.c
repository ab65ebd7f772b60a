/* Usage: otf2_on_small_stack DIRECTORY [LARGEST_FILE]. Prints the bytes of stack that OTF2's
 * writers have used, and how often they have called the allocator for events. */
#include "own_allocator.h"
#include "small_stack.h"

#include <otf2/otf2.h>
#include <stdio.h>
#include <sys/resource.h>

static OTF2_Archive *archive;
static long allocator_calls, calls_for_events;

static void in_allocator(void)
{
    allocator_calls++;
}

static void write_events(OTF2_EvtWriter *writer, OTF2_AttributeList *list)
{
    static const OTF2_Type types[] = {OTF2_TYPE_UINT64, OTF2_TYPE_UINT64};
    long before = allocator_calls;
    for (uint64_t time = 0; time < 20000; time++) {
        const OTF2_MetricValue values[] = {{.unsigned_int = time * time * time}, {0}};
        for (uint32_t id = 0; id < (time % 1000 ? 1 : 100); id++)
            OTF2_AttributeList_AddUint64(list, id, time);
        OTF2_EvtWriter_Enter(writer, list, time, 0);
        OTF2_EvtWriter_MpiSend(writer, NULL, time, 0, 0, 1, 8);
        OTF2_EvtWriter_Metric(writer, NULL, time, 0, 2, types, values);
        OTF2_EvtWriter_Leave(writer, NULL, time, 0);
    }
    calls_for_events += allocator_calls - before;
}

static void write_all(void)
{
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    OTF2_EvtWriter *placed = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_EvtWriter *late = OTF2_Archive_GetEvtWriter(archive, OTF2_UNDEFINED_LOCATION);
    write_events(placed, list);
    write_events(late, list);
    OTF2_EvtWriter_SetLocationID(late, 1);
    OTF2_EvtWriter_StoreRewindPoint(late, 1);
    write_events(late, list);
    OTF2_EvtWriter_Rewind(late, 1);
    OTF2_Archive_CloseEvtWriter(archive, placed);
    OTF2_Archive_CloseEvtWriter(archive, late);
    OTF2_GlobalDefWriter *definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    for (uint32_t id = 0; id < 3000; id++)
        OTF2_GlobalDefWriter_WriteString(definitions, id, "a name that fills the journal");
    OTF2_GlobalDefWriter_WriteIoParadigm(definitions, 0, 0, 0, OTF2_IO_PARADIGM_CLASS_SERIAL,
                                         OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    OTF2_AttributeList_Delete(list);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)atol(argv[2]), (rlim_t)atol(argv[2])});
    archive = OTF2_Archive_Open(argv[1], "a", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 22,
                                OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    size_t used = run_on_stack(SMALL_STACK, write_all);
    OTF2_Archive_Close(archive);
    printf("%zu %ld\n", used, calls_for_events);
    return 0;
}
