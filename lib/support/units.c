#include "support/units.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define SECOND NANOSECONDS_PER_SECOND

typedef struct {
    const char *names; /* separated by spaces */
    uint64_t factor;
} unit;

static const unit size_units[] = {{" b byte bytes", 1},
                                  {"k kb kib", UINT64_C(1) << 10},
                                  {"m mb mib", UINT64_C(1) << 20},
                                  {"g gb gib", UINT64_C(1) << 30},
                                  {"t tb tib", UINT64_C(1) << 40},
                                  {NULL, 0}};

static const unit duration_units[] = {{"ns nsec", 1},
                                      {"us usec \u00b5s \u03bcs", 1000},
                                      {"ms msec", 1000000},
                                      {"s sec secs second seconds", SECOND},
                                      {"m min mins minute minutes", 60 * SECOND},
                                      {"h hr hour hours", 3600 * SECOND},
                                      {"d day days", 86400 * SECOND},
                                      {NULL, 0}};

/* 0 if `text` is not exactly one of the units. */
static uint64_t unit_factor(const unit *units, const char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strcspn(text, BLANKS);
    if (text[length + strspn(text + length, BLANKS)] != '\0')
        return 0;
    for (; units->names; units++)
        for (const char *name = units->names; *name;) {
            size_t name_length = strcspn(name, " ");
            if (name_length == length && strncasecmp(name, text, length) == 0)
                return units->factor;
            name += name_length + (name[name_length] == ' ');
        }
    return 0;
}

typedef struct {
    __uint128_t digits;
    uint64_t divisor;
    const char *rest; /* NULL if there was no digit */
} decimal;

static decimal read_decimal(const char *text)
{
    decimal number = {0, 1, NULL};
    bool in_fraction = false;
    for (text += strspn(text, BLANKS);; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (*text < '0' || *text > '9')
            return number;
        number.rest = text + 1;
        /* Further digits are either too fine to matter or make it too large anyway. */
        if (number.digits >> 72 != 0 || number.divisor >= SECOND * SECOND)
            continue;
        number.digits = number.digits * 10 + (unsigned)(*text - '0');
        number.divisor *= in_fraction ? 10 : 1;
    }
}

static tarc_status parse(const char *text, const unit *units, const char *expected, uint64_t *value)
{
    decimal number = read_decimal(text ? text : "");
    uint64_t factor = number.rest ? unit_factor(units, number.rest) : 0;
    if (number.rest && number.digits == 0 && number.rest[strspn(number.rest, BLANKS)] == '\0')
        factor = 1;
    if (factor == 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "'%s' is not %s", text ? text : "", expected);
    __uint128_t result = number.digits * factor / number.divisor;
    if (result > UINT64_MAX)
        return tarc_set_error(TARC_ERROR_LIMIT, 0, "'%s' is too large", text);
    *value = (uint64_t)result;
    return TARC_OK;
}

tarc_status parse_size(const char *text, uint64_t *bytes)
{
    return parse(text, size_units, "a size, such as 4096, 64M or 1.5GiB", bytes);
}

tarc_status parse_duration(const char *text, uint64_t *nanoseconds)
{
    return parse(text, duration_units,
                 "a duration with its unit, such as 100ns, 1.5ms, 60s or 2min", nanoseconds);
}

tarc_status parse_switch(const char *text, bool *on)
{
    static const unit words[] = {{"0 no off false", 1}, {"1 yes on true", 2}, {NULL, 0}};
    uint64_t which = unit_factor(words, text);
    if (which == 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "'%s' is neither yes nor no", text);
    *on = which == 2;
    return TARC_OK;
}
