/* The targets whose input is records: the anchor, the index and the journals. */
#include "fuzz.h"

#include "../specimen.h"

enum { PREAMBLE_BYTES = 16 };

static void put_frame(bytes *file, span records, frame_header header, uint64_t seed)
{
    static ZSTD_CCtx *zstd;
    if (!zstd)
        zstd = ZSTD_createCCtx();
    MUST(records_to_frame(file, records.at, records.left, zstd, &header, seed));
}

static void replace_in(const base_archive *base, const char *name, const void *data, size_t size)
{
    file_path path;
    MUST(path_format(&path, "%s/%s", base->files.path, name));
    replace_file(path.text, data, size);
}

void put_newer_anchor_records(const base_archive *base, bytes *records)
{
    statement_put(records, STATEMENT(STATEMENT_ARCHIVE, &base->head.statement),
                  (const char *[]){"creator", "job", "host"}, 3);
    const uint64_t kinds[][12] = {
        {FIRST_NEWER_KIND, TARC_KIND_EVENT, TARC_SPACE_NONE, 3, 0, 0, TARC_FIELD_REFERENCE,
         TARC_SPACE_REGION, TARC_FIELD_TIME, TARC_SPACE_NONE, TARC_FIELD_U64, TARC_SPACE_NONE},
        {FIRST_NEWER_KIND + 1, TARC_KIND_EVENT, TARC_SPACE_NONE, 1, 2, 9, TARC_FIELD_F64,
         TARC_SPACE_NONE, TARC_FIELD_ENUM, TARC_SPACE_NONE, TARC_FIELD_VALUE, TARC_SPACE_NONE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        statement_put(records, STATEMENT(STATEMENT_KIND, &kinds[i]),
                      (const char *[]){"Newer", "first", "second", "third"}, 4);
}

void replace_anchor(const base_archive *base, span records)
{
    bytes file = {0};
    bytes_append(&file, base->head.stored.data, PREAMBLE_BYTES);
    put_frame(&file, records, (frame_header){.previous_offset = NO_OFFSET}, 0);
    replace_in(base, ANCHOR_NAME, file.data, file.size);
    bytes_free(&file);
}

static void seed_anchor(void)
{
    const base_archive *base = base_for(SPECIMEN_DECLARED);
    bytes records = {0};
    put_newer_anchor_records(base, &records);
    seed_save(0, &records);
    seed_save(1, &records);
    seed_save(AS_IT_IS, &base->head.stored);
    bytes_free(&records);
}

static void run_anchor(uint8_t mode, span input)
{
    const base_archive *base = base_for(SPECIMEN_DECLARED | (mode & 1 ? SPECIMEN_UNFINISHED : 0));
    if (mode & AS_IT_IS)
        replace_in(base, ANCHOR_NAME, input.at, input.left);
    else
        replace_anchor(base, input);
    read_everything(base);
}

const fuzz_target anchor_target = {"anchor", seed_anchor, run_anchor};

/* The mode chooses native ranks, a process with its own ids, or both. */
enum { MIXTURES = 3 };

static void seed_index(void)
{
    for (unsigned mode = 0; mode < MIXTURES; mode++) {
        const base_archive *base = base_for(mode + 1);
        bytes records = {0};
        MUST(store_read_summary(&base->files, INDEX_STREAM, &base->head, &records));
        seed_save(mode, &records);
        bytes_free(&records);
    }
}

static void run_index(uint8_t mode, span input)
{
    const base_archive *base = base_for(mode % MIXTURES + 1);
    bytes records = {(uint8_t *)input.at, input.left, input.left, false};
    MUST(store_write_summary(&base->files, INDEX_STREAM, &base->head, &records, false));
    read_everything(base);
}

const fuzz_target index_target = {"index", seed_index, run_index};

static void seed_journal(void)
{
    for (unsigned mode = 0; mode < MIXTURES; mode++) {
        const base_archive *base = base_for(mode + 1);
        bytes journals = {0};
        for (size_t i = 0; i < base->parts.count; i++) {
            journal_contents journal;
            MUST(store_read_journal(&base->parts.at[i], &journal));
            bytes_append(&journals, journal.records.data, journal.records.size);
            piece_end(&journals);
            bytes_free(&journal.records);
        }
        seed_save(mode, &journals);
        seed_save(mode + MIXTURES * 43, &journals);
        bytes_free(&journals);
    }
}

/* With the mode's top bit it also goes through an index that is made from these journals. */
static void run_journal(uint8_t mode, span input)
{
    const base_archive *base = base_for(mode % MIXTURES + 1);
    unlink(STREAM_NAME(WHOLE_ARCHIVE(&base->files), INDEX_STREAM));
    for (const part_place *part = base->parts.at; part < base->parts.at + base->parts.count;
         part++) {
        bytes file = {0};
        put_frame(&file, piece_next(&input), (frame_header){.previous_offset = NO_OFFSET},
                  frame_seed(part->id));
        replace_file(STREAM_NAME(part, JOURNAL_STREAM), file.data, file.size);
        bytes_free(&file);
    }
    if (mode >> 7)
        tarc_reindex(base->files.path);
    read_everything(base);
}

const fuzz_target journal_target = {"journal", seed_journal, run_journal};
