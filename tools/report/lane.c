#include "lane.h"

#include <string.h>

enum {
    NOTE_BYTES = 160,
    LONGEST_NOTE = 2 + 4 * 10,
    CLOSING_BYTES = LONGEST_MIXTURE + LONGEST_TIME, /* what a call that is drawn must yet write */
    RESERVE = 2 * (CLOSING_BYTES + NOTE_BYTES + LONGEST_NOTE),
    USUAL_CALL = 6,
    USUAL_MIXTURE = 12,
    CALLS_OF_GUESS = 64 /* how much the usual size weighs against what is measured */
};

typedef struct call {
    uint64_t begin, notes_left_out;
    state state;
    size_t note_bytes;
    uint8_t notes[NOTE_BYTES];
} call;

/* An open call, or at the bottom the time outside all calls. */
typedef struct frame {
    call call;
    mixture inside; /* the calls in it that have ended, and are not written yet */
    call first_inside;
} frame;

struct lane {
    steps steps;
    ARRAY(frame) frames;
    size_t drawn; /* the outermost frames, which have proved long enough and are written */
    size_t budget;
    uint64_t now, end, calls_left;
    uint64_t resolution; /* what is shorter gets mixed with its neighbours */
    uint64_t calls_written, mixtures_written, mixture_bytes;
};

static size_t room_of(const lane *self)
{
    size_t taken = self->steps.bytes.count + self->drawn * CLOSING_BYTES + RESERVE;
    return taken < self->budget ? self->budget - taken : 0;
}

/* Spreads the bytes that are left over the time that is left, so that a wrong guess of what a
 * step takes costs some detail and never breaks the budget. */
static void choose_resolution(lane *self)
{
    double room = (double)room_of(self);
    double call_bytes =
        (double)(self->steps.bytes.count - self->mixture_bytes + USUAL_CALL * CALLS_OF_GUESS) /
        (double)(self->calls_written + CALLS_OF_GUESS);
    double mixture_bytes = (double)(self->mixture_bytes + USUAL_MIXTURE * CALLS_OF_GUESS) /
                           (double)(self->mixtures_written + CALLS_OF_GUESS);
    double time_left = self->end > self->now ? (double)(self->end - self->now) : 0;
    if (room == 0)
        self->resolution = UINT64_MAX;
    else if ((double)self->calls_left * call_bytes <= room)
        self->resolution = 0;
    else
        self->resolution = (uint64_t)(time_left * mixture_bytes / room) + 1;
}

lane *lane_new(size_t budget, uint64_t calls, uint64_t end)
{
    lane *self = allocate(1, sizeof *self);
    *self = (lane){.drawn = 1, .budget = budget, .end = end, .calls_left = calls};
    APPEND(self->frames, (frame){.call.state = {OUTSIDE, OUTSIDE}});
    choose_resolution(self);
    return self;
}

static void put_enter(lane *self, const call *call)
{
    put_step(&self->steps, STEP_ENTER, call->begin);
    put_number(&self->steps, call->state.code);
    self->calls_written++;
}

static uint64_t note_head(note_kind kind, size_t count)
{
    return 4 * (8 * count + kind) + STEP_NOTE;
}

static void put_leave(lane *self, const call *call, uint64_t time)
{
    if (room_of(self) > 0) {
        put_bytes(&self->steps, call->notes, call->note_bytes);
        if (call->notes_left_out > 0) {
            put_number(&self->steps, note_head(NOTE_MORE, 1));
            put_number(&self->steps, call->notes_left_out);
        }
    }
    put_step(&self->steps, STEP_LEAVE, time);
}

/* A short call with no other near it is cheaper as itself. */
static void put_inside(lane *self, frame *frame)
{
    if (frame->inside.calls == 1) {
        put_enter(self, &frame->first_inside);
        put_leave(self, &frame->first_inside, frame->inside.end);
    } else if (frame->inside.calls > 1) {
        size_t before = self->steps.bytes.count;
        put_mixture(&self->steps, &frame->inside);
        self->mixture_bytes += self->steps.bytes.count - before;
        self->mixtures_written++;
    }
    frame->inside.calls = 0;
}

/* Writes the beginnings of the open calls that have lasted long enough by now. */
static void advance(lane *self, uint64_t time)
{
    self->now = time > self->now ? time : self->now;
    while (self->now > 0 && self->drawn < self->frames.count &&
           self->now - self->frames.at[self->drawn].call.begin >= self->resolution) {
        put_inside(self, &self->frames.at[self->drawn - 1]);
        put_enter(self, &self->frames.at[self->drawn++].call);
        choose_resolution(self);
    }
}

void lane_enter(lane *self, state state, uint64_t time)
{
    advance(self, time);
    frame *caller = &self->frames.at[self->frames.count - 1];
    if (self->drawn == self->frames.count && caller->inside.calls > 0 &&
        self->now - caller->inside.begin >= self->resolution) {
        put_inside(self, caller);
        choose_resolution(self);
    }
    must_have(ARRAY_RESERVE(self->frames, self->frames.count + 1) ? self : NULL);
    frame *entered = &self->frames.at[self->frames.count++]; /* too large to clear for each call */
    entered->call.begin = self->now;
    entered->call.state = state;
    entered->call.note_bytes = entered->call.notes_left_out = entered->inside.calls = 0;
}

static void mix_into(frame *caller, const frame *left, uint64_t end)
{
    mixture *all = &caller->inside;
    if (all->calls == 0) {
        *all = (mixture){.begin = left->call.begin, .end = left->call.begin};
        memcpy(&caller->first_inside, &left->call, offsetof(call, notes) + left->call.note_bytes);
    }
    all->time[caller->call.state.category] += left->call.begin - all->end;
    uint64_t own = end - left->call.begin;
    if (left->inside.calls > 0) {
        for (size_t i = 0; i < CATEGORIES; i++)
            all->time[i] += left->inside.time[i];
        own -= left->inside.end - left->inside.begin;
    }
    all->time[left->call.state.category] += own;
    all->calls += 1 + left->inside.calls;
    all->end = end;
}

void lane_leave(lane *self, uint64_t time)
{
    advance(self, time);
    frame *left = &self->frames.at[--self->frames.count];
    if (self->now == 0)
        return;
    self->calls_left -= self->calls_left > 0;
    if (self->drawn <= self->frames.count)
        return mix_into(left - 1, left, self->now);
    put_inside(self, left);
    put_leave(self, &left->call, self->now);
    self->drawn--;
    choose_resolution(self);
}

void lane_note(lane *self, note_kind kind, const uint64_t *numbers, size_t count)
{
    if (self->frames.count == 1)
        return;
    call *open = &self->frames.at[self->frames.count - 1].call;
    /* However many messages it has, there is room to say how long it lasted. */
    size_t kept_free = kind < NOTE_SITE ? 24 : 0;
    uint8_t note[LONGEST_NOTE];
    size_t size = encode_number(note, note_head(kind, count));
    for (size_t i = 0; i < count; i++)
        size += encode_number(note + size, numbers[i]);
    if (open->note_bytes + size + kept_free > NOTE_BYTES) {
        open->notes_left_out++;
        return;
    }
    memcpy(open->notes + open->note_bytes, note, size);
    open->note_bytes += size;
}

steps lane_finish(lane *self)
{
    put_inside(self, &self->frames.at[0]);
    steps written = self->steps;
    free(self->frames.at);
    free(self);
    return written;
}
