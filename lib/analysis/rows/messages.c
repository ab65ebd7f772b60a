/* The rows of "messages", and of "message_ends" for a caller that joins them itself. */
#include "analysis/rows/table.h"

enum { FROM, SENT_ON, TO, RECEIVED_ON, COMMUNICATOR, TAG, BYTES, SENT, RECEIVED };

static const column message_columns[] = {
    {{"sender_world", TARC_ARRAY_INT32}, FROM, .form = WORLD_OF},
    {{"sender", TARC_ARRAY_INT32}, FROM, .form = RANK_OF},
    {{"sender_location", TARC_ARRAY_INT64}, SENT_ON, .form = LOCATION_OF},
    {{"receiver_world", TARC_ARRAY_INT32}, TO, .form = WORLD_OF},
    {{"receiver", TARC_ARRAY_INT32}, TO, .form = RANK_OF},
    {{"receiver_location", TARC_ARRAY_INT64}, RECEIVED_ON, .form = LOCATION_OF},
    {{"communicator", TARC_ARRAY_NAME}, COMMUNICATOR, .name_of = name_communicator},
    {{"tag", TARC_ARRAY_INT32}, .cell = TAG},
    {{"bytes", TARC_ARRAY_INT64}, .cell = BYTES},
    {{"sent", TARC_ARRAY_DOUBLE}, SENT, .form = MOMENT},
    {{"received", TARC_ARRAY_DOUBLE}, RECEIVED, .form = MOMENT},
};

#define MESSAGE_CELLS(send, receive)                                                               \
    (uintptr_t) sender_of(send, receive), (send) ? (uintptr_t)(send)->at.place : 0,                \
        (uintptr_t)receiver_of(send, receive), (receive) ? (uintptr_t)(receive)->at.place : 0,     \
        either->communicator, either->tag, either->bytes, (send) ? (send)->at.time : NOTHING,      \
        (receive) ? (receive)->at.time : NOTHING

static tarc_status lay_out_messages(row_maker *maker)
{
    return ADD_COLUMNS(maker, message_columns);
}

static tarc_status take_message(void *context, const tarc_message_end *send,
                                const tarc_message_end *receive)
{
    sheet *rows = &((row_maker *)context)->sheet;
    const tarc_message_end *either = send ? send : receive;
    return is_counted_message(rows->analysis, send, receive)
               ? ADD_ROW(rows, MESSAGE_CELLS(send, receive))
               : TARC_OK;
}

const row_table message_rows = {
    "messages", lay_out_messages, {.message = take_message}, .needs = ALL_PROCESSES};

/* An end has the row that it would have without a partner, and these. */
enum { SENDS = RECEIVED + 1, PROCESSES, CHANNEL, ORDINAL, IN_TIME, IS_CHOSEN, COUNTS_ALONE };

static const column end_columns[] = {
    {{"sends", TARC_ARRAY_BOOL}, .cell = SENDS},
    {{"processes", TARC_ARRAY_INT64}, .cell = PROCESSES},
    {{"channel", TARC_ARRAY_INT64}, .cell = CHANNEL},
    {{"ordinal", TARC_ARRAY_INT64}, .cell = ORDINAL},
    {{"in_time", TARC_ARRAY_BOOL}, .cell = IN_TIME},
    {{"is_chosen", TARC_ARRAY_BOOL}, .cell = IS_CHOSEN},
    {{"counts_alone", TARC_ARRAY_BOOL}, .cell = COUNTS_ALONE},
};

static tarc_status lay_out_ends(row_maker *maker)
{
    if (maker->sheet.analysis->summary->beginning_dropped)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "the beginning of the run was dropped, so ends cannot be paired by "
                              "their ordinals; the table 'messages' has the pairs");
    TRY(ADD_COLUMNS(maker, message_columns));
    return ADD_COLUMNS(maker, end_columns);
}

static uint32_t process_of(const tarc_place *place)
{
    return place ? place->process : UINT32_MAX;
}

static tarc_status take_end(void *context, const tarc_message_end *either)
{
    row_maker *maker = context;
    const tarc_analysis *analysis = maker->sheet.analysis;
    const tarc_message_end *send = either->sends ? either : NULL, *receive = send ? NULL : either;
    tarc_key key =
        channel_key(process_of(sender_of(send, receive)), process_of(receiver_of(send, receive)),
                    either->communicator, either->tag);
    /* A process may send to itself, so each side has its own count. */
    map_entry *count =
        key_map_insert(&maker->known, (tarc_key){key.low ^ (uint64_t)!send << 63, key.high});
    NEED(count);
    uint64_t ordinal = count->number++;
    return ADD_ROW(&maker->sheet, MESSAGE_CELLS(send, receive), either->sends, key.low, key.high,
                   ordinal, clipped(analysis, either->at.time) == either->at.time,
                   is_selected(analysis, either->at.place),
                   is_counted_message(analysis, send, receive));
}

const row_table message_end_rows = {
    "message_ends", lay_out_ends, {.message_end = take_end}, .needs = ANY_PROCESS};
