/* One process of a runtime that drives OTF2 as APEX does without MPI.
 *
 *   otf2_locality PATH LOCALITY RANK SIZE [AWAITED]
 *
 * RANK and SIZE are what its collectives claim. Rank 0 waits for the first AWAITED ranks to report.
 * An event's first attribute is the number in its region's name, "task N", and its second is
 * LOCALITY. */
#include "../support/otf2_common.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { THREADS = 2, TASKS = 5, ROUNDS = 4, EVENTS = 2 * ROUNDS * TASKS };

static const char *directory;
static uint32_t locality, claimed_rank, claimed_size;
static OTF2_Archive *archive;

static OTF2_CallbackCode get_rank(void *data, OTF2_CollectiveContext *context, uint32_t *rank)
{
    (void)data, (void)context;
    *rank = claimed_rank;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode get_size(void *data, OTF2_CollectiveContext *context, uint32_t *size)
{
    (void)data, (void)context;
    *size = claimed_size;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode move_nothing(void)
{
    return OTF2_CALLBACK_SUCCESS;
}

#define STUB(kind) ((OTF2_Collectives_##kind)(void (*)(void))move_nothing)

static const OTF2_CollectiveCallbacks stubs = {
    .otf2_get_size = get_size,
    .otf2_get_rank = get_rank,
    .otf2_barrier = STUB(Barrier),
    .otf2_bcast = STUB(Bcast),
    .otf2_gather = STUB(Gather),
    .otf2_gatherv = STUB(Gatherv),
    .otf2_scatter = STUB(Scatter),
    .otf2_scatterv = STUB(Scatterv),
};

/* Like APEX, it follows links and spares names that start with a dot. */
static void delete_tree(const char *path)
{
    DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name);
        if (entry->d_name[0] != '.')
            delete_tree(inner);
    }
    if (listing)
        closedir(listing);
    remove(path);
}

static void wait_for(const char *path)
{
    while (access(path, F_OK) != 0)
        usleep(500);
}

static OTF2_LocationRef location_of(uint64_t rank, uint64_t thread)
{
    return rank << 32 | thread;
}

/* Each locality numbers its regions differently, and runs some that no other does. */
static uint64_t task_of(uint32_t region)
{
    return locality + (region * 3 + locality) % TASKS;
}

static void record(OTF2_EvtWriter *writer, bool enter, uint64_t time, uint32_t region)
{
    OTF2_AttributeList *list = OTF2_AttributeList_New();
    OK(OTF2_AttributeList_AddUint64(list, 0, task_of(region)));
    OK(OTF2_AttributeList_AddUint64(list, 1, locality));
    OK((enter ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(writer, list, time, region));
    OK(OTF2_AttributeList_Delete(list));
}

static void *work(void *thread)
{
    OTF2_EvtWriter *writer =
        OTF2_Archive_GetEvtWriter(archive, location_of(claimed_rank, *(uint32_t *)thread));
    for (uint32_t i = 0; i < ROUNDS * TASKS; i++) {
        record(writer, true, (uint64_t)i * 20, i % TASKS);
        record(writer, false, (uint64_t)i * 20 + 10, i % TASKS);
    }
    return NULL;
}

/* A rank 0 that believes it is alone knows only its own tasks, and numbers them from 0. */
static uint32_t first_task(void)
{
    return claimed_size == 1 ? locality : 0;
}

static void write_mappings(void)
{
    uint64_t global_ids[TASKS];
    for (uint32_t region = 0; region < TASKS; region++)
        global_ids[region] = task_of(region) - first_task();
    OTF2_IdMap *map = OTF2_IdMap_CreateFromUint64Array(TASKS, global_ids, false);
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        OTF2_LocationRef location = location_of(claimed_rank, thread);
        OK(OTF2_DefWriter_WriteMappingTable(OTF2_Archive_GetDefWriter(archive, location),
                                            OTF2_MAPPING_REGION, map));
        OK(OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location)));
    }
    OTF2_IdMap_Free(map);
}

static void write_global_definitions(void)
{
    OTF2_GlobalDefWriter *writer = define_machine(archive);
    for (uint32_t region = 0; region < claimed_size + TASKS - 1; region++) {
        char name[32];
        snprintf(name, sizeof name, "task %u", first_task() + region);
        define_region(writer, region, name);
    }
    const char *attributes[] = {"task", "locality"};
    for (uint32_t i = 0; i < COUNT(attributes); i++) {
        OTF2_StringRef name = claimed_size + TASKS + i;
        OK(OTF2_GlobalDefWriter_WriteString(writer, name, attributes[i]));
        OK(OTF2_GlobalDefWriter_WriteAttribute(writer, i, name, 0, OTF2_TYPE_UINT64));
    }
    for (uint32_t rank = 0; rank < claimed_size; rank++) {
        define_process(writer, rank);
        for (uint32_t thread = 0; thread < THREADS; thread++)
            OK(OTF2_GlobalDefWriter_WriteLocation(writer, location_of(rank, thread), 0,
                                                  OTF2_LOCATION_TYPE_CPU_THREAD, EVENTS, rank));
    }
}

/* The ranks report to rank 0 through files of their own in OTF2's directory. */
static void report_to_root(uint32_t awaited)
{
    char path[PATH_MAX];
    if (claimed_rank > 0) {
        snprintf(path, sizeof path, "%s/.locality.%u", directory, claimed_rank);
        FILE *file;
        while (!(file = fopen(path, "w"))) /* a late rank 0 has just deleted the directory */
            usleep(500);
        REQUIRE(fclose(file) == 0);
    }
    for (uint32_t rank = 1; claimed_rank == 0 && rank < awaited; rank++) {
        snprintf(path, sizeof path, "%s/.locality.%u", directory, rank);
        wait_for(path);
        remove(path);
    }
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5 || argc == 6);
    directory = argv[1];
    locality = number(argv[2]);
    claimed_rank = number(argv[3]);
    claimed_size = number(argv[4]);

    if (claimed_rank == 0)
        delete_tree(directory);
    archive = begin_archive(directory, "tasks");
    OK(OTF2_Archive_SetCreator(archive, "a task runtime"));
    OK(OTF2_Archive_SetCollectiveCallbacks(archive, &stubs, NULL, NULL, NULL));
    OK(OTF2_Archive_OpenEvtFiles(archive));
    REQUIRE(OTF2_Archive_GetEvtWriter(archive, location_of(claimed_rank, 0)));
    wait_for(directory);

    uint32_t threads[THREADS] = {0, 1};
    pthread_t worker;
    REQUIRE(pthread_create(&worker, NULL, work, &threads[1]) == 0);
    work(&threads[0]);
    pthread_join(worker, NULL);

    OK(OTF2_Archive_CloseEvtFiles(archive));
    report_to_root(argc == 6 ? number(argv[5]) : claimed_size);
    if (claimed_rank == 0)
        write_global_definitions();
    write_mappings();
    OK(OTF2_Archive_Close(archive));
    return 0;
}
