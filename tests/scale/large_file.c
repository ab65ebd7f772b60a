/* Usage: large_file PATH skip|write
 *
 * Writes a location of more than 4 GiB, and reads it around the offsets at which 32 bits wrap,
 * before and after the close. What lies between is a hole, and takes no room. With "write" it is
 * really written first. With "skip" the writer is moved ahead, and so is its count of events. */
#include "write/archive.h"

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tarc/tarc.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define WRAP (2048 * MIB)
#define MARGIN (4 * MIB)

enum { WRAPS = 2 };

#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

/* The times of events that lie well before and well after an offset. */
typedef struct {
    uint64_t before, after;
} crossing;

static void check(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

/* 8 KiB that do not compress. */
static const tarc_attribute *noise_at(uint64_t time)
{
    static tarc_attribute noise[TARC_MAX_ATTRIBUTES];
    for (uint64_t i = 0; i < TARC_MAX_ATTRIBUTES; i++) {
        uint64_t bits = (time * TARC_MAX_ATTRIBUTES + i) * 0x9e3779b97f4a7c15u;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
        noise[i] = (tarc_attribute){
            .id = (tarc_id)i, .type = TARC_TYPE_UINT64, .value = bits ^ bits >> 27};
    }
    return noise;
}

static void write_noise(tarc_writer *writer, uint64_t time)
{
    check(tarc_write(writer, &(tarc_event){.kind = TARC_EVENT_MPI_COLLECTIVE_BEGIN,
                                           .time = time,
                                           .fields = &time,
                                           .attributes = noise_at(time),
                                           .attribute_count = TARC_MAX_ATTRIBUTES}));
}

static int open_event_file(const char *archive)
{
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*/*/*/0.events", archive);
    EXPECT(glob(pattern, 0, NULL, &found) == 0);
    int file = open(found.gl_pathv[0], O_RDWR);
    globfree(&found);
    return file;
}

static uint64_t size_of(int file)
{
    struct stat facts;
    EXPECT(fstat(file, &facts) == 0);
    return (uint64_t)facts.st_size;
}

/* Returns the time at which the file has reached `size`. */
static uint64_t grow(tarc_writer *writer, int file, uint64_t size)
{
    while (size_of(file) < size)
        write_noise(writer, tarc_writer_events(writer));
    return tarc_writer_events(writer);
}

static void write_hole(tarc_writer *writer, int file, uint64_t size)
{
    for (uint64_t start; (start = size_of(file)) < size;) {
        grow(writer, file, start + MARGIN / 2);
        EXPECT(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                         (off_t)(size_of(file) - start)) == 0);
    }
}

static void skip_hole(tarc_writer *writer, int file, uint64_t size)
{
    (void)file;
    check(tarc_writer_flush(writer));
    write_noise(writer, tarc_writer_events(writer));
    event_file *state = &((writer_slot *)writer)->location->file;
    state->output.size = size;
    state->events += WRAP;
    check(tarc_writer_flush(writer));
}

static void expect_events(tarc_cursor *cursor, uint64_t first, uint64_t end)
{
    for (uint64_t time = first; time < end; time++) {
        const tarc_event *event = tarc_cursor_next(cursor);
        const tarc_attribute *written = noise_at(time);
        EXPECT(event && event->time == time && event->attribute_count == TARC_MAX_ATTRIBUTES);
        for (size_t i = 0; i < TARC_MAX_ATTRIBUTES; i++)
            EXPECT(event->attributes[i].value == written[i].value);
    }
}

static void read_back(const char *path, int file, uint64_t events, const crossing *crossings,
                      bool closed)
{
    tarc_reader *reader;
    tarc_cursor *cursor;
    check(tarc_reader_open(path, &reader));
    check(tarc_cursor_open(reader, NULL, 0, 0, &cursor));
    EXPECT(tarc_reader_summary(reader)->events == events);
    EXPECT(tarc_reader_location(reader, 0)->bytes == size_of(file));
    uint64_t last_before = crossings[WRAPS - 1].before;
    check(tarc_cursor_seek_tail(cursor, events - last_before));
    expect_events(cursor, last_before, events);
    EXPECT(!tarc_cursor_next(cursor) && tarc_cursor_status(cursor) == TARC_OK);
    for (size_t i = 0; closed && i < WRAPS; i++) {
        check(tarc_cursor_seek(cursor, crossings[i].before));
        expect_events(cursor, crossings[i].before, crossings[i].after);
    }
    check(tarc_reader_check(reader));
    EXPECT(!tarc_reader_problem(reader, closed ? 0 : 1));
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    tarc_archive *archive;
    check(tarc_open(argv[1], &(tarc_options){.clock = TARC_CLOCK_CALLER}, &archive));
    tarc_writer *writer = tarc_thread_writer(archive);
    write_noise(writer, 0);
    check(tarc_writer_flush(writer));
    int file = open_event_file(argv[1]);

    crossing crossings[WRAPS];
    for (uint64_t i = 0; i < WRAPS; i++) {
        uint64_t wrap = (i + 1) * WRAP;
        (strcmp(argv[2], "skip") == 0 ? skip_hole : write_hole)(writer, file, wrap - 2 * MARGIN);
        crossings[i].before = grow(writer, file, wrap - MARGIN);
        crossings[i].after = grow(writer, file, wrap + MARGIN);
        grow(writer, file, wrap + 2 * MARGIN);
    }
    uint64_t events = tarc_writer_events(writer);
    read_back(argv[1], file, events, crossings, false);
    check(tarc_close(archive));
    read_back(argv[1], file, events, crossings, true);
    printf("%" PRIu64 " %" PRIu64 "\n", events, size_of(file));
    return 0;
}
