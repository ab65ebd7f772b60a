/* What the fuzz targets share. */
#include "fuzz.h"

#include "../reading.h"
#include "../specimen.h"

#include <fcntl.h>

static const char MARKER[4] = "\n--\n";

static file_path scratch;
static const char *seed_directory;
static uint64_t keys;

/* Linked in place of the library's, so that a finding means the same whenever it is replayed. */
tarc_key __wrap_random_key(void)
{
    keys++;
    return (tarc_key){scramble(keys), keys};
}

tarc_key __wrap_random_uuid(void)
{
    return (tarc_key){0x1122334455667788, 0x99aabbccddeeff00};
}

static void remove_scratch(void)
{
    remove_tree(scratch.text);
}

const fuzz_target *fuzz_start(const char *name)
{
    const fuzz_target *const targets[] = {&anchor_target, &index_target, &journal_target,
                                          &frame_target,  &chunk_target, &stage_target,
                                          &lease_target,  &zip_target,   &segment_target};
    const char *temporary = getenv("TMPDIR");
    MUST(path_format(&scratch, "%s/tarc-fuzz-XXXXXX", temporary ? temporary : "/tmp"));
    REQUIRE(mkdtemp(scratch.text) && atexit(remove_scratch) == 0);
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i]->name) == 0)
            return targets[i];
    fprintf(
        stderr,
        "the target must be anchor, index, journal, frame, chunk, stage, lease, zip or segment\n");
    exit(2);
}

void fuzz_run(const fuzz_target *target, const uint8_t *data, size_t size)
{
    if (size > 0)
        target->run(data[0], (span){data + 1, size - 1, false});
}

void fuzz_write_seeds(const fuzz_target *target, const char *directory)
{
    seed_directory = directory;
    target->seed();
}

void seed_save(uint8_t mode, const bytes *contents)
{
    static unsigned count;
    file_path path;
    bytes seed = {0};
    bytes_append(&seed, &mode, 1);
    bytes_append(&seed, contents->data, contents->size);
    MUST(path_format(&path, "%s/seed-%u", seed_directory, count++));
    replace_file(path.text, seed.data, seed.size);
    bytes_free(&seed);
}

static int compare_parts(const void *left, const void *right)
{
    ORDER(((const part_place *)left)->id.high, ((const part_place *)right)->id.high);
    return 0;
}

base_archive *base_for(unsigned flags)
{
    static base_archive bases[2 * SPECIMEN_TAIL];
    base_archive *base = &bases[flags];
    if (base->parts.count > 0)
        return base;
    file_path path;
    MUST(path_format(&path, "%s/%u.tarc", scratch.text, flags));
    MUST(store_locate(&base->files, path.text, NULL));
    uint64_t keys_before = keys;
    keys = 0;
    specimen_write(base->files.path, flags, 3, 8);
    keys = keys_before;
    MUST(store_read_anchor(&base->files, ANCHOR_STREAM, &base->head));
    MUST(store_list_parts(&base->files, &base->parts));
    qsort(base->parts.at, base->parts.count, sizeof *base->parts.at, compare_parts);
    return base;
}

void load_file(const char *path, bytes *contents)
{
    input_file file;
    MUST(path_format(&file.name, "%s", path));
    MUST(input_open(&file));
    uint8_t *room = bytes_room(contents, file.size);
    REQUIRE(room);
    MUST(input_read(&file, room, file.size, 0));
    contents->size += file.size;
    input_close(&file, TARC_OK);
}

void replace_file(const char *path, const void *data, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    REQUIRE(descriptor >= 0);
    MUST(file_write_at(descriptor, path, data, size, 0));
    close(descriptor);
}

void read_everything(const base_archive *base)
{
    reading taken = reading_take(base->files.path, READING_CHECKS | READING_SEEKS);
    REQUIRE(taken.status == TARC_OK || taken.status == TARC_ERROR_VERSION ||
            taken.status == TARC_ERROR_LIMIT);
    reading_free(&taken);
}

void piece_end(bytes *output)
{
    bytes_append(output, MARKER, sizeof MARKER);
}

span piece_next(span *input)
{
    const uint8_t *end = memmem(input->at, input->left, MARKER, sizeof MARKER);
    span piece = {input->at, end ? (size_t)(end - input->at) : input->left, false};
    span_take(input, piece.left + (end ? sizeof MARKER : 0));
    return piece;
}
