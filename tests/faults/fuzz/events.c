/* The targets whose input is events: a chunk, the stage; and the lease that goes with it. */
#include "fuzz.h"

#include "../specimen.h"
#include "base/host.h"
#include "codec/chunk.h"
#include "codec/kernel.h"
#include "format/raw.h"
#include "store/lease.h"

enum { AS_CHECKPOINT = 0x80 };

static const base_archive *base_with_newer_kinds(void)
{
    static const base_archive *base;
    if (base)
        return base;
    base = base_for(SPECIMEN_DECLARED | SPECIMEN_UNFINISHED);
    bytes records = {0};
    put_newer_anchor_records(base, &records);
    replace_anchor(base, (span){records.data, records.size, false});
    bytes_free(&records);
    return base;
}

static void replace_in_part(const base_archive *base, stream_id stream, const void *data,
                            size_t size)
{
    replace_file(STREAM_NAME(base->parts.at, stream), data, size);
}

/* The input is a chunk's count of events, its coded times with their size, and its body unpacked.
 */
static void save_chunk(const frame_file *frames, uint64_t offset, const frame_header *header)
{
    bytes payload = {0}, seed = {0};
    MUST(frame_read_payload(frames, offset, header, &payload));
    span stored = {payload.data, payload.size, false};
    size_t body_size = span_varint(&stored), bits_size = span_varint(&stored);
    bytes_put_varint(&seed, header->events);
    bytes_put_varint(&seed, bits_size);
    bytes_append(&seed, stored.at + stored.left - bits_size, bits_size);
    REQUIRE(ZSTD_decompress(bytes_room(&seed, body_size), body_size, stored.at,
                            stored.left - bits_size) == body_size);
    seed.size += body_size;
    seed_save(0, &seed);
    bytes_free(&payload);
    bytes_free(&seed);
}

static void seed_chunk(void)
{
    file_path path;
    store archive;
    MUST(path_format(&path, "%s.seeds", base_with_newer_kinds()->files.path));
    MUST(store_locate(&archive, path.text, NULL));
    for (unsigned events = 2; events < 1000; events *= 4) {
        specimen_write(archive.path, SPECIMEN_DECLARED, 1, events);
        part_places parts = {0};
        MUST(store_list_parts(&archive, &parts));
        frame_file frames;
        frame_header header;
        MUST(store_open(parts.at, 0, &frames));
        for (uint64_t offset = 0; frame_read_header(&frames, offset, &header) == TARC_OK;
             offset += frame_size(&header))
            if (header.type == FRAME_CHUNK)
                save_chunk(&frames, offset, &header);
        input_close(&frames.file, TARC_OK);
        free(parts.at);
        remove_tree(archive.path);
    }
    store_free(&archive);
}

static void pack_chunk(span input, bytes *payload)
{
    static ZSTD_CCtx *zstd;
    zstd = zstd ? zstd : ZSTD_createCCtx();
    size_t bits_size = span_count(&input, input.left);
    const uint8_t *bits = span_take(&input, bits_size);
    bytes_put_varint(payload, input.left);
    bytes_put_varint(payload, bits_size);
    size_t bound = ZSTD_compressBound(input.left);
    uint8_t *room = bytes_room(payload, bound);
    payload->size += ZSTD_compressCCtx(zstd, room, bound, input.at, input.left, -5);
    bytes_append(payload, bits, bits ? bits_size : 0);
}

/* With fresh memory and no more slack than is promised, so that a sanitizer sees any overrun. */
static bool decodes(const bytes *payload, uint64_t events)
{
    static anchor head;
    if (!head.newer_kinds)
        MUST(store_read_anchor(&base_with_newer_kinds()->files, ANCHOR_STREAM, &head));
    bytes exact = {calloc(1, payload->size + sizeof(uint64_t)), payload->size, 0, false};
    REQUIRE(exact.data);
    if (payload->size > 0)
        memcpy(exact.data, payload->data, payload->size);
    decoder coder = {.newer_kinds = head.newer_kinds};
    chunk decoded = {0};
    tarc_status status = chunk_decode(&coder, &exact, events, &decoded);
    REQUIRE(status == TARC_OK || status == TARC_ERROR_DAMAGED);
    chunk_free(&decoded);
    decoder_free(&coder);
    bytes_free(&exact);
    return status == TARC_OK;
}

/* One that decodes is also read as a stream's only frame. */
static void run_chunk(uint8_t mode, span input)
{
    frame_header header = {.type = FRAME_CHUNK,
                           .stream = 1,
                           .previous_offset = NO_OFFSET,
                           .events = span_varint(&input)};
    bytes payload = {0}, file = {0};
    if (mode & AS_IT_IS)
        bytes_append(&payload, input.at, input.left);
    else
        pack_chunk(input, &payload);
    kernels_may_use_avx2 = !(mode & 1);
    if (decodes(&payload, header.events)) {
        const base_archive *base = base_with_newer_kinds();
        size_t start = frame_begin(&file);
        bytes_append(&file, payload.data, payload.size);
        MUST(frame_end(&file, start, &header, frame_seed(base->parts.at->id)));
        replace_in_part(base, 1, file.data, file.size);
        read_everything(base);
    }
    bytes_free(&payload);
    bytes_free(&file);
}

const fuzz_target chunk_target = {"chunk", seed_chunk, run_chunk};

static void put_buffer(bytes *pieces, const stage_buffer *buffer)
{
    bytes_append(pieces, buffer, sizeof *buffer + stage_buffer_bytes(buffer, buffer->used));
    piece_end(pieces);
}

static void seed_stage(void)
{
    const part_place *part = base_with_newer_kinds()->parts.at;
    stage_snapshot stage = {0};
    bool found;
    MUST(store_read_stage(part, false, &stage, &found));
    bytes pieces = {0};
    for (size_t i = 0; i < stage.count; i++) {
        /* The journal's buffer is sorted last, and lies first. */
        stage_buffer *buffer = stage.at[(i + stage.count - 1) % stage.count];
        buffer->size = SMALLEST_BUFFER;
        put_buffer(&pieces, buffer);
    }
    seed_save(0, &pieces);
    seed_save(AS_CHECKPOINT | 1, &pieces);

    stage_buffer *next = stage.at[0];
    const uint64_t newer[] = {raw_general_head(FIRST_NEWER_KIND, 3, 0), 5, 0, 77, 78};
    REQUIRE(next->used >= COUNT_OF(newer));
    memcpy(next->words, newer, sizeof newer);
    next->used = COUNT_OF(newer);
    next->sequence++;
    next->events_before += 4;
    put_buffer(&pieces, next);
    seed_save(0, &pieces);
    bytes_free(&pieces);
    stage_snapshot_free(&stage);
}

/* Each piece starts where a buffer can, or is a frame of the checkpoint. */
static void run_stage(uint8_t mode, span input)
{
    enum { MOST_PIECES = 16 };
    static const uint8_t zeros[SMALLEST_BUFFER];
    const base_archive *base = base_with_newer_kinds();
    bytes stage = {0}, checkpoint = {0};
    for (int i = 0; i < MOST_PIECES && input.left > 0; i++) {
        span piece = piece_next(&input);
        if (mode & AS_CHECKPOINT && mode >> i & 1) {
            size_t start = frame_begin(&checkpoint);
            bytes_append(&checkpoint, piece.at, piece.left);
            frame_header header = {
                .type = FRAME_STAGE_BUFFER, .stream = JOURNAL_STREAM, .events_before = (uint64_t)i};
            MUST(frame_end(&checkpoint, start, &header, frame_seed(base->parts.at->id)));
            continue;
        }
        bytes_append(&stage, piece.at, piece.left);
        bytes_append(&stage, zeros, SMALLEST_BUFFER - stage.size % SMALLEST_BUFFER);
    }
    replace_in_part(base, STAGE_STREAM, stage.data, stage.size);
    replace_in_part(base, CHECKPOINT_STREAM, checkpoint.data, checkpoint.size);
    bytes_free(&stage);
    bytes_free(&checkpoint);
    read_everything(base);
}

const fuzz_target stage_target = {"stage", seed_stage, run_stage};

enum { LEASE_NAME = 0x1ea5e };

/* Its one part is stated to be another host's, with a lease and a stage elsewhere. */
static const base_archive *base_with_lease(void)
{
    static base_archive leased;
    if (leased.parts.count > 0)
        return &leased;
    const base_archive *model = base_with_newer_kinds();
    file_path path;
    MUST(path_format(&path, "%s.leased", model->files.path));
    specimen_write(path.text, SPECIMEN_DECLARED | SPECIMEN_UNFINISHED, 1, 8);
    MUST(store_locate(&leased.files, path.text, NULL));
    MUST(store_list_parts(&leased.files, &leased.parts));
    part_statement statement = {.id = leased.parts.at->id,
                                .archive = model->head.statement.uuid,
                                .ticks_per_second = NANOSECONDS_PER_SECOND,
                                .pid_space = 1,
                                .lease = LEASE_NAME,
                                .ticket = 2};
    bytes records = {0}, journal = {0};
    statement_put(&records, STATEMENT(STATEMENT_PART, &statement),
                  (const char *[]){"node", "/nowhere"}, 2);
    MUST(records_to_frame(&journal, records.data, records.size, NULL,
                          &(frame_header){.previous_offset = NO_OFFSET}, frame_seed(statement.id)));
    replace_in_part(&leased, JOURNAL_STREAM, journal.data, journal.size);
    REQUIRE(unlink(STREAM_NAME(leased.parts.at, STAGE_STREAM)) == 0);
    bytes_free(&records);
    bytes_free(&journal);
    return &leased;
}

static void seed_lease(void)
{
    const uint64_t words[] = {0, 5, 4, 0, 2, 3};
    seed_save(0, &(bytes){(uint8_t *)words, sizeof words, 0, false});
    seed_save(1, &(bytes){(uint8_t *)words, sizeof words, 0, false});
}

/* In an odd mode the date counts from now, so that the lease can be a live one. */
static void run_lease(uint8_t mode, span input)
{
    const base_archive *base = base_with_lease();
    bytes file = {0};
    size_t start = mode & AS_IT_IS ? 0 : frame_begin(&file), payload = file.size;
    bytes_append(&file, input.at, input.left);
    if (mode & 1 && input.left >= sizeof(uint64_t))
        *(uint64_t *)(file.data + payload) += clock_realtime();
    frame_header header = {.type = FRAME_LEASE, .stream = JOURNAL_STREAM};
    if (!(mode & AS_IT_IS))
        MUST(frame_end(&file, start, &header, LEASE_NAME));
    file_path path;
    MUST(path_format(&path, "%s/parts/0/%016x" LEASE_ENDING, base->files.path, LEASE_NAME));
    replace_file(path.text, file.data, file.size);
    bytes_free(&file);
    read_everything(base);
}

const fuzz_target lease_target = {"lease", seed_lease, run_lease};
