/* Shared by the programs that test the drop-in. They know only OTF2's interface. */
#ifndef TESTS_OTF2_COMMON_H
#define TESTS_OTF2_COMMON_H

#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition);                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define OK(call) REQUIRE((call) == OTF2_SUCCESS)
#define SHOW(call) printf("%s: %s\n", #call, OTF2_Error_GetName(call))
#define SHOW_NUMBER(value) printf("%s = %ju\n", #value, (uintmax_t)(value))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                          void *writer, bool final)
{
    (void)data, (void)type, (void)location, (void)writer, (void) final;
    return OTF2_FLUSH;
}

/* The collective callbacks are still to be set. */
static inline OTF2_Archive *begin_archive(const char *path, const char *name)
{
    static const OTF2_FlushCallbacks flush = {always_flush, NULL};
    OTF2_Archive *archive = OTF2_Archive_Open(
        path, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    REQUIRE(archive);
    OK(OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL));
    return archive;
}

static inline OTF2_Archive *open_serial(const char *path, const char *name)
{
    OTF2_Archive *archive = begin_archive(path, name);
    OK(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    OK(OTF2_Archive_OpenEvtFiles(archive));
    OK(OTF2_Archive_OpenDefFiles(archive));
    return archive;
}

/* String 0 names everything but the regions, whose names are strings 1 and up. */
static inline OTF2_GlobalDefWriter *define_machine(OTF2_Archive *archive)
{
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OK(OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, 1000000,
                                                 OTF2_UNDEFINED_TIMESTAMP));
    OK(OTF2_GlobalDefWriter_WriteString(writer, 0, "thing"));
    OK(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    return writer;
}

static inline void define_process(OTF2_GlobalDefWriter *writer, OTF2_LocationGroupRef id)
{
    OK(OTF2_GlobalDefWriter_WriteLocationGroup(writer, id, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                               OTF2_UNDEFINED_LOCATION_GROUP));
}

static inline void define_thread(OTF2_GlobalDefWriter *writer, OTF2_LocationRef id,
                                 OTF2_LocationGroupRef process)
{
    OK(OTF2_GlobalDefWriter_WriteLocation(writer, id, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 0,
                                          process));
}

static inline void define_region(OTF2_GlobalDefWriter *writer, OTF2_RegionRef id, const char *name)
{
    OK(OTF2_GlobalDefWriter_WriteString(writer, id + 1, name));
    OK(OTF2_GlobalDefWriter_WriteRegion(writer, id, id + 1, 0, 0, OTF2_REGION_ROLE_FUNCTION,
                                        OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, 0, 0, 0));
}

/* Locations 0 and up in one process, and region 0. */
static inline void define_serial(OTF2_Archive *archive, unsigned locations, const char *region)
{
    OTF2_GlobalDefWriter *writer = define_machine(archive);
    define_process(writer, 0);
    for (unsigned i = 0; i < locations; i++)
        define_thread(writer, i, 0);
    define_region(writer, 0, region);
}

typedef struct scenario {
    const char *name;
    void (*run)(const char *path);
} scenario;

static inline int run_scenario(const scenario *scenarios, size_t count, int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < count; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(argv[2]);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO PATH\n", argv[0]);
    return 2;
}

#endif
