#include "codec/decimals.h"

#include "codec/kernel.h"
#include "codec/sample.h"

#include <fenv.h>
#include <tarc/schema.h>

static const double powers[MAX_DECIMAL_PLACES + 1] = {1,   1e1, 1e2, 1e3, 1e4,
                                                      1e5, 1e6, 1e7, 1e8, 1e9};

/* Adding it leaves a whole number below 2^51 in the low bits, and unlike a cast it has a vector
 * form everywhere. */
#define MIDDLE 0x1.8p52
#define MOST_DIGITS (UINT64_C(1) << 51)

static inline uint64_t to_digits(uint64_t value, double power)
{
    /* Apart from the sum, so that no compiler fuses them and machines disagree. */
    double scaled =
        tarc_bits_to_double(tarc_double_to_bits(tarc_bits_to_double(value) * power) & ~UINT64_C(1));
    uint64_t digits = tarc_double_to_bits(scaled + MIDDLE) - tarc_double_to_bits(MIDDLE);
    return digits + MOST_DIGITS < 2 * MOST_DIGITS ? digits : 0;
}

static inline uint64_t from_digits(uint64_t digits, double power)
{
    uint64_t within = (digits + MOST_DIGITS) % (2 * MOST_DIGITS) - MOST_DIGITS;
    return tarc_double_to_bits(
        (tarc_bits_to_double(within + tarc_double_to_bits(MIDDLE)) - MIDDLE) / power);
}

static void hold_state(fenv_t *saved)
{
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

/* Digits that fill the double would gain nothing. */
static __attribute__((noinline)) int fewest_places(const sample *values)
{
    for (int places = 0; places <= MAX_DECIMAL_PLACES; places++) {
        size_t exact = 0;
        for (size_t i = 0; i < SAMPLES; i++) {
            uint64_t digits = to_digits(values->at[i], powers[places]);
            exact += (digits + (MOST_DIGITS >> 12)) >> 40 == 0 &&
                     from_digits(digits, powers[places]) == values->at[i];
        }
        if (4 * exact >= 3 * (size_t)SAMPLES)
            return places;
    }
    return -1;
}

int decimals_places(const uint64_t *values, size_t count)
{
    sample some;
    size_t plausible = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        some.at[i] = values[sample_position(i, count)];
        plausible += (some.at[i] >> 52 & 0x7ff) - (1023 - 30) < 70;
    }
    if (2 * plausible < SAMPLES)
        return -1;
    fenv_t saved;
    hold_state(&saved);
    int places = fewest_places(&some);
    fesetenv(&saved);
    return places;
}

KERNEL(split,
       (uint64_t *restrict values, uint64_t *restrict corrections, size_t count, double power),
       (values, corrections, count, power))
{
    for (size_t i = 0; i < count; i++) {
        uint64_t digits = to_digits(values[i], power);
        corrections[i] = values[i] - from_digits(digits, power);
        values[i] = digits;
    }
}

void decimals_split(uint64_t *values, uint64_t *corrections, size_t count, int places)
{
    fenv_t saved;
    hold_state(&saved);
    split(values, corrections, count, powers[places]);
    fesetenv(&saved);
}

KERNEL(join,
       (uint64_t *restrict values, const uint64_t *restrict corrections, size_t count,
        double power),
       (values, corrections, count, power))
{
    for (size_t i = 0; i < count; i++)
        values[i] = from_digits(values[i], power) + corrections[i];
}

void decimals_join(uint64_t *values, const uint64_t *corrections, size_t count, int places)
{
    fenv_t saved;
    hold_state(&saved);
    join(values, corrections, count, powers[places]);
    fesetenv(&saved);
}
