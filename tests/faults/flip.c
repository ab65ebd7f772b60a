/* Usage: flip DIRECTORY CHANGES|all SEED
 * Changes single bytes of a closed archive, one at a time and over all its files, and reads it.
 * Each change must be found by a check; a plain reading must warn or be unaffected; and a change to
 * events must cost just their chunk, and say so. Prints how many changes had which effect. */
#include "reading.h"
#include "specimen.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { CHUNKS = 3, CHUNK_EVENTS = 40, MOST_FILES = 32 };

static const char ARCHIVE[] = "a.tarc";

static struct {
    char path[256];
    uint64_t size;
} files[MOST_FILES];
static size_t file_count;
static uint64_t total_size;

static struct {
    uint64_t no_event_lost, chunk_lost, names_lost;
} effects;

static int note_file(const char *path, const struct stat *facts, int type)
{
    if (type != FTW_F)
        return 0;
    REQUIRE(file_count < MOST_FILES);
    snprintf(files[file_count].path, sizeof files->path, "%s", path);
    total_size += files[file_count++].size = (uint64_t)facts->st_size;
    return 0;
}

static void toggle(const char *path, uint64_t offset, uint8_t bits)
{
    int file = open(path, O_RDWR);
    uint8_t byte;
    REQUIRE(pread(file, &byte, 1, (off_t)offset) == 1);
    byte ^= bits;
    REQUIRE(pwrite(file, &byte, 1, (off_t)offset) == 1 && close(file) == 0);
}

/* Whether the events are the true ones but for a single gap, within one location. */
static bool has_one_gap(const reading *taken, const reading *truth)
{
    size_t gap = truth->event_count - taken->event_count, same = 0;
    while (same < taken->event_count &&
           memcmp(&taken->events[same], &truth->events[same], sizeof(event_print)) == 0)
        same++;
    return gap == 0 ? same == truth->event_count
                    : truth->events[same].location == truth->events[same + gap - 1].location &&
                          memcmp(taken->events + same, truth->events + same + gap,
                                 (taken->event_count - same) * sizeof(event_print)) == 0;
}

static void judge(const char *path, const reading *truth)
{
    reading plain = reading_take(ARCHIVE, 0);
    MUST(plain.status);
    if (plain.damage == 0) {
        REQUIRE(readings_agree(&plain, truth));
        reading checked = reading_take(ARCHIVE, READING_CHECKS);
        REQUIRE(checked.status == TARC_OK && checked.damage > 0);
        reading_free(&checked);
    }
    uint64_t lost = truth->event_count - plain.event_count;
    REQUIRE(plain.lost_events == lost && lost <= (strstr(path, "events") ? CHUNK_EVENTS : 0));
    bool rest_is_true = has_one_gap(&plain, truth);
    REQUIRE(rest_is_true || strstr(path, "journal"));
    ++*(!rest_is_true ? &effects.names_lost
        : lost > 0    ? &effects.chunk_lost
                      : &effects.no_event_lost);
    reading_free(&plain);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4 && chdir(argv[1]) == 0);
    specimen_write(ARCHIVE, SPECIMEN_NATIVE | SPECIMEN_DECLARED, CHUNKS, CHUNK_EVENTS);
    REQUIRE(ftw(ARCHIVE, note_file, 8) == 0);
    reading truth = reading_take(ARCHIVE, READING_CHECKS);
    REQUIRE(truth.status == TARC_OK && truth.complete && truth.damage == 0);
    bool all = strcmp(argv[2], "all") == 0;
    uint64_t changes = all ? total_size : number_of(argv[2]), random = number_of(argv[3]);
    for (uint64_t i = 0; i < changes; i++) {
        uint64_t offset = all ? i : random_below(&random, total_size);
        size_t file = 0;
        for (; offset >= files[file].size; file++)
            offset -= files[file].size;
        uint8_t bits = (uint8_t)(1 + random_below(&random, 255));
        toggle(files[file].path, offset, bits);
        judge(files[file].path, &truth);
        toggle(files[file].path, offset, bits);
    }
    reading_free(&truth);
    printf("{\"files\": %zu, \"changes\": %" PRIu64 ", \"no event lost\": %" PRIu64
           ", \"a chunk lost\": %" PRIu64 ", \"names lost\": %" PRIu64 "}\n",
           file_count, changes, effects.no_event_lost, effects.chunk_lost, effects.names_lost);
    return 0;
}
