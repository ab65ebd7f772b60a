#include "steps.h"

size_t encode_number(uint8_t *to, uint64_t number)
{
    size_t count = 0;
    for (; number >= 0x80; number >>= 7)
        to[count++] = (uint8_t)(number | 0x80);
    to[count] = (uint8_t)number;
    return count + 1;
}

void put_bytes(steps *self, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        APPEND(self->bytes, bytes[i]);
}

void put_number(steps *self, uint64_t number)
{
    uint8_t bytes[10];
    put_bytes(self, bytes, encode_number(bytes, number));
}

void put_step(steps *self, step_kind kind, uint64_t time)
{
    put_number(self, 4 * (time - self->time) + kind);
    self->time = time;
}

void put_mixture(steps *self, const mixture *mixture)
{
    uint64_t most = 1;
    for (size_t i = 0; i < CATEGORIES; i++)
        most = mixture->time[i] > most ? mixture->time[i] : most;
    uint8_t weights[CATEGORIES];
    size_t count = 0;
    unsigned mask = 0;
    for (size_t i = 0; i < CATEGORIES; i++) {
        weights[count] = (uint8_t)((double)mixture->time[i] * UINT8_MAX / (double)most + 0.5);
        if (weights[count] > 0) {
            mask |= 1u << i;
            count++;
        }
    }
    put_step(self, STEP_MIXTURE, mixture->begin);
    put_number(self, mixture->end - mixture->begin);
    put_number(self, mixture->calls);
    put_number(self, mask);
    put_bytes(self, weights, count);
    self->time = mixture->end;
}

json_object *steps_json(steps *self)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = allocate(self->bytes.count / 3 + 2, 4), *end = text;
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < self->bytes.count; i++) {
        bits = (bits & 0xff) << 8 | self->bytes.at[i];
        for (count += 8; count >= 6; count -= 6)
            *end++ = digits[bits >> (count - 6) & 63];
    }
    if (count > 0) /* atob() needs no padding */
        *end = digits[bits << (6 - count) & 63];
    json_object *string = must_have(json_object_new_string(text));
    free(text);
    free(self->bytes.at);
    *self = (steps){0};
    return string;
}
