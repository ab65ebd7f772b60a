/* The target whose input is a whole file of frames: of one location's or process's events, a
 * journal or the index; and the one whose input is a segment of a bounded tail. */
#include "fuzz.h"

#include "../specimen.h"

#include <xxhash.h>

enum { EVENTS, JOURNAL, INDEX, PIECES, FIRST_SEGMENT, LAST_SEGMENT, FILE_SORTS };
enum { FRAME_MODES = 2 * FIRST_SEGMENT, SEGMENT_MODES = 2 * FILE_SORTS - FRAME_MODES };

typedef struct {
    const base_archive *base;
    file_path path;
    uint64_t seed;
} victim;

static victim choose(uint8_t mode)
{
    unsigned sort = mode / 2 % FILE_SORTS;
    victim file = {.base = base_for(SPECIMEN_DECLARED | (mode & 1 ? SPECIMEN_UNFINISHED : 0) |
                                    (sort == PIECES ? SPECIMEN_SHARED : 0) |
                                    (mode >= FRAME_MODES ? SPECIMEN_TAIL : 0))};
    const part_place *part = file.base->parts.at;
    file.seed = frame_seed(sort == INDEX ? file.base->head.statement.uuid : part->id);
    store_name(&file.path, part,
               sort == EVENTS    ? 1
               : sort == PIECES  ? SHARED_EVENTS
               : sort == JOURNAL ? (stream_id)JOURNAL_STREAM
                                 : INDEX_STREAM);
    if (mode < FRAME_MODES)
        return file;
    segment_numbers numbers = {0};
    MUST(store_list_segments(part, &numbers));
    REQUIRE(numbers.count > 1 && numbers.at[0] > 0);
    store_name(&file.path, part,
               SEGMENT_STREAM(numbers.at[sort == FIRST_SEGMENT ? 0 : numbers.count - 1]));
    free(numbers.at);
    return file;
}

/* What the file held when the archive was written; an unfinished one has no index. */
static const bytes *original(uint8_t mode)
{
    static bytes contents[2 * FILE_SORTS];
    static bool loaded[2 * FILE_SORTS];
    mode %= 2 * FILE_SORTS;
    victim file = choose(mode);
    if (!loaded[mode] && access(file.path.text, F_OK) == 0)
        load_file(file.path.text, &contents[mode]);
    loaded[mode] = true;
    return &contents[mode];
}

/* An index must start with the very anchor, which differs from run to run and so is no input. */
static size_t prefix_size(uint8_t mode)
{
    return mode / 2 % FILE_SORTS == INDEX ? choose(mode).base->head.stored.size : 0;
}

static void seed_files(unsigned first, unsigned count)
{
    for (unsigned mode = first; mode < first + count; mode++) {
        const bytes *whole = original(mode);
        size_t start = prefix_size(mode);
        if (whole->size > start)
            seed_save(mode - first,
                      &(bytes){.data = whole->data + start, .size = whole->size - start});
    }
}

/* Gives right checksums to everything that starts like a header, the last one first because a
 * payload may hold headers too. A zero checksum stays, so that wrong ones can be tried as well. */
static void seal(bytes *file, size_t start, uint64_t seed)
{
    frame_header header;
    for (size_t end = file->size; end >= start + sizeof header; end--) {
        uint8_t *at = file->data + end - sizeof header;
        if (at[0] != 0xf7 || memcmp(at + 1, "FRM", 3) != 0)
            continue;
        memcpy(&header, at, sizeof header);
        if (header.payload_checksum != 0 && header.payload_size <= file->size - end)
            header.payload_checksum = XXH3_64bits(at + sizeof header, header.payload_size);
        if (header.header_checksum != 0)
            header.header_checksum =
                XXH3_64bits_withSeed(&header, offsetof(frame_header, header_checksum), seed);
        memcpy(at, &header, sizeof header);
    }
}

static void run_file(uint8_t mode, span input)
{
    const bytes *before = original(mode);
    victim file = choose(mode);
    bytes contents = {0};
    bytes_append(&contents, file.base->head.stored.data, prefix_size(mode));
    bytes_append(&contents, input.at, input.left);
    seal(&contents, prefix_size(mode), file.seed);
    replace_file(file.path.text, contents.data, contents.size);
    read_everything(file.base);
    if (before->size > 0)
        replace_file(file.path.text, before->data, before->size);
    else
        unlink(file.path.text);
    bytes_free(&contents);
}

static void seed_frames(void)
{
    seed_files(0, FRAME_MODES);
}

static void run_frames(uint8_t mode, span input)
{
    run_file(mode % FRAME_MODES, input);
}

static void seed_segments(void)
{
    seed_files(FRAME_MODES, SEGMENT_MODES);
}

static void run_segment(uint8_t mode, span input)
{
    run_file(FRAME_MODES + mode % SEGMENT_MODES, input);
}

const fuzz_target frame_target = {"frame", seed_frames, run_frames};
const fuzz_target segment_target = {"segment", seed_segments, run_segment};
