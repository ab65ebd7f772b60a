/* The limits of doc/reliability.md: what is at one is kept, and what is past it is refused. */
#include "../support/one_archive.h"
#include "../support/unit.h"

#include "store/layout.h"

#include <stdlib.h>
#include <tarc/records.h>
#include <tarc/tarc.h>
#include <unistd.h>

static void assert_refused(const char *cause)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(ARCHIVE, &reader), TARC_ERROR_LIMIT);
    assert_non_null(strstr(tarc_error_message(), cause));
}

static void string_length(void **state)
{
    (void)state;
    static char text[TARC_MAX_TEXT_BYTES + 2];
    memset(text, 'x', TARC_MAX_TEXT_BYTES + 1);
    tarc_archive *archive = open_archive((tarc_options){0});
    assert_int_equal(tarc_string(archive, text + 1), 0);
    assert_int_equal(tarc_string(archive, text), TARC_NO_ID);
    assert_int_equal(tarc_close(archive), TARC_ERROR_LIMIT);
    tarc_reader *reader = open_reader();
    assert_string_equal(tarc_reader_name(reader, TARC_SPACE_STRING, 0), text + 1);
    tarc_reader_close(reader);
}

static void event_size(void **state)
{
    (void)state;
    static const uint64_t values[TARC_MAX_EVENT_VALUES];
    static const tarc_attribute attributes[TARC_MAX_ATTRIBUTES + 1];
    const tarc_event largest = {.kind = TARC_EVENT_PROGRAM_BEGIN,
                                .item_count = TARC_MAX_EVENT_VALUES - 1,
                                .fields = values,
                                .items = values,
                                .attributes = attributes,
                                .attribute_count = TARC_MAX_ATTRIBUTES};
    tarc_event longer = largest, richer = largest;
    longer.item_count++;
    richer.attribute_count++;
    tarc_archive *archive = open_archive((tarc_options){0});
    tarc_writer *writer = tarc_thread_writer(archive);
    assert_int_equal(tarc_write(writer, &longer), TARC_ERROR_LIMIT);
    assert_int_equal(tarc_write(writer, &richer), TARC_ERROR_LIMIT);
    assert_int_equal(tarc_write(writer, &largest), TARC_OK);
    assert_int_equal(tarc_close(archive), TARC_ERROR_LIMIT);

    tarc_reader *reader = open_reader();
    assert_int_equal(tarc_reader_summary(reader)->dropped_events, 2);
    tarc_cursor *cursor;
    assert_int_equal(tarc_cursor_open(reader, NULL, 0, 0, &cursor), TARC_OK);
    const tarc_event *event = tarc_cursor_next(cursor);
    assert_true(event && event->item_count == largest.item_count &&
                event->attribute_count == largest.attribute_count);
    tarc_cursor_close(cursor);
    tarc_reader_close(reader);
}

static void definition_size(void **state)
{
    (void)state;
    const uint64_t fields[] = {0, TARC_NO_ID, TARC_GROUP_TYPE_UNKNOWN, 0, 0};
    tarc_definition group = {TARC_DEFINITION_GROUP, TARC_MAX_DEFINITION_VALUES - 4, fields, fields,
                             NULL};
    tarc_archive *archive = open_archive((tarc_options){0});
    assert_int_equal(tarc_define(archive, &group, NULL, NULL), TARC_ERROR_LIMIT);
    assert_int_equal(tarc_close(archive), TARC_ERROR_LIMIT);
}

static void rank_count(void **state)
{
    (void)state;
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, &(tarc_options){.size = TARC_MAX_RANKS + 1}, &archive),
                     TARC_ERROR_LIMIT);
    assert_int_equal(tarc_open(ARCHIVE, &(tarc_options){.size = TARC_MAX_RANKS}, &archive),
                     TARC_OK);
    assert_int_equal(tarc_close(archive), TARC_OK);
    tarc_reader *reader = open_reader();
    assert_int_equal(tarc_reader_world(reader, 0)->size, TARC_MAX_RANKS);
    tarc_reader_close(reader);
}

static void define_ranges(uint64_t groups, uint64_t members)
{
    tarc_archive *archive = open_archive((tarc_options){0});
    for (uint64_t first = 0; first < groups; first++)
        tarc_define_rank_group(archive, TARC_NO_ID, (uint64_t[]){TARC_NO_ID, first, members, 1}, 1);
    assert_int_equal(tarc_close(archive), TARC_OK);
}

static void members_of_one_group(void **state)
{
    (void)state;
    define_ranges(1, UINT32_MAX);
    assert_refused("a group of ranks has more than");
}

static void members_of_all_groups(void **state)
{
    (void)state;
    define_ranges(1000, 100000);
    assert_refused("members in all");
}

static void frame_that_claims_too_much(void **state)
{
    (void)state;
    bytes file = {0}, payload = {0};
    frame_header header = {.type = FRAME_CHUNK};
    assert_int_equal(frame_end(&file, frame_begin(&file), &header, 0), TARC_OK);
    assert_int_equal(file_create("frames", &file, false), TARC_OK);
    frame_file frames = {.file.name = {"frames"}};
    assert_int_equal(input_open(&frames.file), TARC_OK);
    header.payload_size = MAX_FRAME_PAYLOAD;
    assert_int_equal(frame_read_payload(&frames, 0, &header, &payload), TARC_ERROR_DAMAGED);
    assert_int_equal(payload.capacity, 0);
    input_close(&frames.file, TARC_OK);
    bytes_free(&file);
}

static void index_that_unpacks_without_end(void **state)
{
    (void)state;
    enum { FRAMES = 1000 };
    static uint8_t zeros[4 << 20];
    assert_int_equal(tarc_create(ARCHIVE, "", ""), TARC_OK);
    anchor head;
    assert_int_equal(store_read_anchor(&(store){.path = (char *)ARCHIVE}, ANCHOR_STREAM, &head),
                     TARC_OK);
    bytes packed = {0};
    frame_header header = {.events = FRAMES};
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    assert_int_equal(records_to_frame(&packed, zeros, sizeof zeros, zstd, &header, 0), TARC_OK);
    ZSTD_freeCCtx(zstd);
    for (; header.sequence < FRAMES; header.sequence++) {
        size_t start = head.stored.size;
        bytes_append(&head.stored, packed.data, packed.size);
        assert_int_equal(frame_end(&head.stored, start, &header, frame_seed(head.statement.uuid)),
                         TARC_OK);
    }
    assert_int_equal(file_create("a.tarc/" INDEX_NAME, &head.stored, false), TARC_OK);
    bytes_free(&packed);
    anchor_free(&head);
    assert_refused("times its size");
}

/* `directory` is one of the archive's, which moves elsewhere and leaves a link. */
static void check_link_is_not_followed(const char *directory)
{
    assert_int_equal(rename(directory, "elsewhere"), 0);
    file_path target;
    assert_int_equal(path_absolute(&target, "elsewhere"), TARC_OK);
    assert_int_equal(symlink(target.text, directory), 0);
    assert_int_equal(tarc_remove(ARCHIVE), TARC_ERROR_NOT_ARCHIVE);
    tarc_reader *reader = open_reader();
    assert_int_equal(tarc_reader_check(reader), TARC_OK);
    assert_true(tarc_reader_summary(reader)->indexed && !tarc_reader_problem(reader, 0));
    tarc_reader_close(reader);
    assert_true(unlink(directory) == 0 && rename("elsewhere", directory) == 0);
}

static void removal_stays_inside(void **state)
{
    (void)state;
    tarc_archive *archive = open_archive((tarc_options){0});
    tarc_enter(tarc_thread_writer(archive), 0);
    file_path part;
    store_name(&part,
               &(part_place){.archive = &(store){.path = (char *)ARCHIVE},
                             .id = tarc_about(archive)->process},
               WHOLE_PART);
    assert_int_equal(tarc_close(archive), TARC_OK);
    check_link_is_not_followed("a.tarc/parts");
    check_link_is_not_followed("a.tarc/parts/0");
    check_link_is_not_followed(part.text);
    assert_int_equal(tarc_remove(ARCHIVE), TARC_OK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {cmocka_unit_test(string_length),
                                       cmocka_unit_test(event_size),
                                       cmocka_unit_test(definition_size),
                                       cmocka_unit_test(rank_count),
                                       cmocka_unit_test(members_of_one_group),
                                       cmocka_unit_test(members_of_all_groups),
                                       cmocka_unit_test(frame_that_claims_too_much),
                                       cmocka_unit_test(index_that_unpacks_without_end),
                                       cmocka_unit_test(removal_stays_inside)};
    return RUN_UNIT_TESTS(cases, argc, argv);
}
