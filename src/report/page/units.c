#include "report/page/units.h"

#include "base/error.h"
#include "base/utf8.h"
#include "stats/rounding.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_DIGITS = 4, MOST_DIGITS = 12 };

tp_words tp_words_of(const char *format, ...) {
    tp_words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

tp_words tp_shortened(const char *text, int characters) {
    const char *end = text;
    for (; *end && characters > 0; characters--) tp_utf8_next(&end);
    return tp_words_of("%.*s%s", (int)(end - text), text, *end ? "…" : "");
}

static void append(tp_words *words, const char *text) {
    size_t used = strlen(words->text);
    snprintf(words->text + used, sizeof words->text - used, "%s", text);
}

static void append_superscript(tp_words *words, long exponent) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    tp_words digits = tp_words_of("%ld", exponent);
    for (const char *c = digits.text; *c; c++) append(words, *c == '-' ? "⁻" : raised[*c - '0']);
}

tp_words tp_power_words(int exponent) {
    tp_words words = {"10"};
    append_superscript(&words, exponent);
    return words;
}

/* N*m/s^2 becomes N·m/s². */
static void append_symbols(tp_words *words, const char *unit) {
    while (*unit) {
        char *end = NULL;
        long power = *unit == '^' ? strtol(unit + 1, &end, 10) : 0;
        if (power && *end != '.') {
            append_superscript(words, power);
            unit = end;
        } else {
            append(words, *unit == '*' ? "·" : (char[]){*unit, 0});
            unit++;
        }
    }
}

tp_unit_choice tp_choose_unit(const char *unit, double magnitude) {
    static const char *const prefixes[] = {"f", "p", "n", "µ", "m", "", "k", "M", "G", "T"};
    enum { NO_PREFIX = 5 };
    /* `own` is the power of 1000 that the symbol holds already, and `most` the largest in common use. */
    static const struct {
        const char *symbol;
        int own, most;
    } bases[] = {{"m", 0, 1}, {"s", 0, 0}, {"kg", 1, 1}, {"rad", 0, 0}, {"N", 0, 4},
                 {"J", 0, 4}, {"W", 0, 4}, {"Pa", 0, 4}, {"Hz", 0, 4}};
    tp_unit_choice choice = {.size = 1};
    if (strcmp(unit, "1") == 0) return choice;
    size_t first = strcspn(unit, "*/");
    bool unwieldy = isfinite(magnitude) && magnitude > 0 && (magnitude < 0.1 || magnitude >= 1e4);
    for (int k = 0; unwieldy && k < TP_COUNT(bases); k++) {
        if (strlen(bases[k].symbol) != first || strncmp(unit, bases[k].symbol, first) != 0) continue;
        int thousands = (int)floor(log10(magnitude) / 3 + 1e-9), prefix = thousands + bases[k].own;
        if (prefix < -NO_PREFIX || prefix > bases[k].most) break;
        choice.size = pow(1000, thousands);
        append(&choice.symbol, prefixes[NO_PREFIX + prefix]);
        unit += bases[k].own;
        break;
    }
    append_symbols(&choice.symbol, unit);
    return choice;
}

tp_words tp_number_words(double x, int digits) {
    if (isnan(x)) return (tp_words){"–"};
    const char *sign = x < 0 ? "−" : "";
    if (isinf(x)) return tp_words_of("%s∞", sign);
    if (fabs(x) >= 1000 && fabs(x) < 1e6 && digits >= USUAL_DIGITS) digits = (int)fmax(digits, log10(fabs(x)) + 1);
    tp_words words = tp_words_of("%s%.*g", sign, digits, fabs(x));
    char *e = strchr(words.text, 'e');
    if (!e) return words;
    int exponent = (int)strtol(e + 1, NULL, 10);
    if (exponent > 0 && exponent < 6) return tp_words_of("%s%.0f", sign, strtod(words.text + strlen(sign), NULL));
    *e = 0;
    return tp_words_of("%s×%s", words.text, tp_power_words(exponent).text);
}

tp_words tp_words_in_unit(double x, const tp_unit_choice *unit, int digits) {
    tp_words number = tp_number_words(x / unit->size, digits);
    return isnan(x) || !*unit->symbol.text ? number : tp_words_of("%s %s", number.text, unit->symbol.text);
}

tp_words tp_quantity_words(double x, const char *unit, int digits) {
    tp_unit_choice choice = tp_choose_unit(unit, fabs(x));
    return tp_words_in_unit(x, &choice, digits);
}

tp_words tp_estimate_words(double value, double uncertainty, const tp_unit_choice *unit, int digits) {
    tp_rounding rounding;
    double x = value / unit->size, error = uncertainty / unit->size;
    if (!tp_rounding_for(x, error, &rounding)) return tp_words_in_unit(value, unit, digits);
    tp_digits number = tp_rounded(x, rounding);
    bool negative = *number.text == '-';
    tp_words words =
        tp_words_of("%s%s ± %s", negative ? "−" : "", number.text + negative, tp_rounded(error, rounding).text);
    if (rounding.exponent) words = tp_words_of("(%s)×%s", words.text, tp_power_words(rounding.exponent).text);
    return *unit->symbol.text ? tp_words_of("%s %s", words.text, unit->symbol.text) : words;
}

tp_probability_words tp_probability_words_of(double share, tp_interval interval) {
    if (isnan(interval.low)) return (tp_probability_words){.value = tp_share_words(share)};
    tp_rounding tiny = tp_rounding_of_interval(share, interval);
    if (tiny.exponent) {
        tp_words power = tp_power_words(tiny.exponent);
        return (tp_probability_words){share > 0 ? tp_words_of("%s×%s", tp_rounded(share, tiny).text, power.text)
                                                : (tp_words){"0"},
                                      tp_words_of("(%s to %s)×%s", tp_rounded(interval.low, tiny).text,
                                                  tp_rounded(interval.high, tiny).text, power.text)};
    }
    tp_interval percent = {100 * interval.low, 100 * interval.high};
    tp_rounding rounding = tp_rounding_of_interval(100 * share, percent);
    return (tp_probability_words){
        tp_words_of("%s%%", tp_rounded(100 * share, rounding).text),
        tp_words_of("%s%% to %s%%", tp_rounded(percent.low, rounding).text, tp_rounded(percent.high, rounding).text)};
}

tp_words tp_range_words(double low, double high, const char *unit) {
    double magnitude = fmax(fabs(low), fabs(high));
    tp_unit_choice choice = tp_choose_unit(unit, magnitude);
    int digits = tp_digits_to_resolve(magnitude, high - low);
    tp_words last = tp_words_in_unit(high, &choice, digits);
    return low < high ? tp_words_of("%s to %s", tp_number_words(low / choice.size, digits).text, last.text) : last;
}

tp_words tp_count_words(int64_t count) {
    tp_words digits = tp_words_of("%lld", (long long)count), words = {0};
    for (const char *c = digits.text; *c; c++)
        append(&words, (char[]){*c, c[1] && strlen(c + 1) % 3 == 0 ? ',' : 0, 0});
    return words;
}

tp_words tp_percent_words(double share) {
    if (isnan(share)) return tp_number_words(share, 1);
    int digits = share > 0.99 && share < 1 ? 2 + (int)ceil(-log10(1 - share)) : 3;
    return tp_words_of("%s%%", tp_number_words(100 * share, digits).text);
}

tp_words tp_share_words(double share) {
    return share > 0 && share < 1e-4 ? tp_number_words(share, 3) : tp_percent_words(share);
}

int tp_digits_to_resolve(double magnitude, double spread) {
    double wanted = ceil(log10(fabs(magnitude) / spread)) + 1;
    return wanted > USUAL_DIGITS && wanted <= MOST_DIGITS ? (int)wanted : USUAL_DIGITS;
}

double tp_round_step(double x) {
    double decade = pow(10, floor(log10(x))), leading = x / decade * (1 - 1e-9);
    return decade * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}
