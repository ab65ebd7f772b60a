#include "units.h"

#include "messages.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

PRINTF_LIKE(1) static short_text formatted(const char *format, ...)
{
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static short_text three_digits(double number, const char *unit)
{
    int decimals = fabs(number) < 9.995 ? 2 : fabs(number) < 99.95 ? 1 : 0;
    return formatted("%.*f %s", decimals, number, unit);
}

short_text human_count(uint64_t count)
{
    short_text digits = formatted("%" PRIu64, count);
    short_text result = {{0}};
    char *end = result.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *end++ = ',';
        *end++ = *digit;
    }
    return result;
}

short_text human_bytes(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return formatted("%" PRIu64 " B", bytes);
    double number = (double)bytes / 1024;
    size_t unit = 0;
    for (; number >= 1023.5; unit++)
        number /= 1024;
    return three_digits(number, units[unit]);
}

short_text human_seconds(double seconds)
{
    double size = fabs(seconds);
    if (size == 0)
        return formatted("0 s");
    if (size < 999.5e-9)
        return formatted("%.3g ns", seconds * 1e9);
    if (size < 999.5e-6)
        return three_digits(seconds * 1e6, "us");
    if (size < 999.5e-3)
        return three_digits(seconds * 1e3, "ms");
    if (size < 119.5)
        return three_digits(seconds, "s");
    bool hours = size >= 7199.5;
    double small = round(hours ? seconds / 60 : seconds);
    return formatted("%.0f %s %.0f %s", trunc(small / 60), hours ? "h" : "min",
                     fabs(fmod(small, 60)), hours ? "min" : "s");
}

short_text human_real(double number)
{
    double size = fabs(number);
    if (size < 999.5 || size >= 999999999.5)
        return formatted("%.4g", number);
    return formatted("%s%s", number < 0 ? "-" : "", human_count((uint64_t)round(size)).text);
}

short_text human_date(uint64_t nanoseconds)
{
    short_text result = {{0}};
    time_t seconds = (time_t)(nanoseconds / 1000000000);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        (void)strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

short_text exact_real(double number)
{
    for (int digits = 15;; digits++) {
        short_text result = formatted("%.*g", digits, number);
        if (digits == 17 || strtod(result.text, NULL) == number)
            return result;
    }
}

short_text counted(uint64_t count, const char *noun)
{
    const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return formatted("%s %s%s", human_count(count).text, noun, ending);
}

double ticks_to_seconds(const tarc_summary *summary, uint64_t ticks)
{
    return (double)ticks / (double)(summary->ticks_per_second ? summary->ticks_per_second : 1);
}

double seconds_from_start(const tarc_summary *summary, uint64_t time)
{
    return time >= summary->first_time ? ticks_to_seconds(summary, time - summary->first_time)
                                       : -ticks_to_seconds(summary, summary->first_time - time);
}
