#include "sampling/intervals.h"

#include "sampling/beta.h"

#include <math.h>

static const double NORMAL_BOUND = 1.959963984540054;
/* Beyond so many hits and misses, a count is normal to far more digits than an interval needs. */
static const double COUNTLESS = 1e8;
/* Fewer hits or misses than this say too little of what a design gains. */
enum { FEW_EVENTS = 10 };
/* A count is whole, so it has up to this variance however well its rows are spread. */
static const double ROUNDING_VARIANCE = 0.25;
/* A count that crosses a limit once seems to have a variance of about 1/2. The place of the crossing has under 1/6. */
static const double INTERPOLATED_VARIANCE = 1.0 / 3, LEAST_PLACE_VARIANCE = 1.0 / 6;

/* Student's bounds for 95%, which every interval of a sweep needs. Beyond them, Fisher's series is within 1e-9. */
enum { TABLED_FREEDOM = 30 };
static const double STUDENT_BOUNDS[TABLED_FREEDOM] = {
    12.706204736175, 4.3026527297495, 3.1824463052837, 2.7764451051978, 2.5705818356363, 2.446911851145,
    2.3646242515928, 2.3060041352042, 2.2621571627982, 2.2281388519863, 2.2009851600916, 2.1788128296672,
    2.1603686564628, 2.1447866879178, 2.1314495455598, 2.1199052992213, 2.1098155778333, 2.100922040241,
    2.0930240544083, 2.0859634472659, 2.0796138447277, 2.073873067904,  2.068657610419,  2.063898561628,
    2.0595385527533, 2.0555294386429, 2.0518305164803, 2.0484071417952, 2.0452296421327, 2.0422724563012};

static double fisher_bound(double inverse) {
    static const double c[] = {2.372271230298564, 2.822498615739613, 2.555849679507725, 1.589534053393825,
                               0.7328982119816064};
    return NORMAL_BOUND + inverse * (c[0] + inverse * (c[1] + inverse * (c[2] + inverse * (c[3] + inverse * c[4]))));
}

/* t^2 / (freedom + t^2) follows the beta distribution with shapes 1/2 and freedom / 2. */
double tp_student_bound(double level, int64_t freedom) {
    double nu = (double)freedom;
    if (level == 0.95 && freedom >= 1)
        return freedom <= TABLED_FREEDOM ? STUDENT_BOUNDS[freedom - 1] : fisher_bound(1 / nu);
    double x = tp_beta_quantile(level, 0.5, nu / 2);
    return sqrt(nu * x / (1 - x));
}

tp_interval tp_share_interval(double hits, double count) {
    double misses = count - hits;
    if (fmin(hits, misses) > COUNTLESS) {
        double half = NORMAL_BOUND * sqrt(hits * misses / count) + 0.5;
        return (tp_interval){(hits - half) / count, (hits + half) / count};
    }
    return (tp_interval){hits > 0 ? tp_beta_quantile(0.025, hits, misses + 1) : 0,
                         misses > 0 ? tp_beta_quantile(0.975, hits + 1, misses) : 1};
}

/* Where values are skewed, a sample with too low a mean has too low a variance too. Letting the variance grow with the
 * true mean as the third moment says, the far end is d standard errors away, with d^2 = t^2 (1 + skewness d). A
 * variance that few values make has little freedom: by Pearson's bound on the kurtosis, at most 2 / skewness^2. */
tp_interval tp_skewed_interval(double mean, tp_standard_error error, double skewness) {
    double near = tp_student_bound(0.95, (int64_t)error.freedom), freedom = ceil(2 / (skewness * skewness));
    double t = freedom < error.freedom ? tp_student_bound(0.95, (int64_t)freedom) : near;
    double lean = t * t * fabs(skewness) / 2, far = lean + sqrt(t * t + lean * lean);
    return (tp_interval){mean - error.size * (skewness < 0 ? far : near),
                         mean + error.size * (skewness > 0 ? far : near)};
}

bool tp_has_few_events(int64_t hits, int64_t count) { return hits < FEW_EVENTS || count - hits < FEW_EVENTS; }

/* How many independent rows would tell the share as well, with Korn and Graubard's allowance for the error's freedom.
 */
static double effective_rows(int64_t hits, int64_t count, tp_standard_error error) {
    double n = (double)count, share = (double)hits / n;
    if (isnan(error.size) || tp_has_few_events(hits, count)) return n;
    double allowance = NORMAL_BOUND / tp_student_bound(0.95, (int64_t)error.freedom);
    return share * (1 - share) * allowance * allowance / fmax(error.size * error.size, ROUNDING_VARIANCE / (n * n));
}

tp_interval tp_mean_interval(const tp_moments *m, bool is_probability, tp_standard_error error) {
    double n = (double)m->count;
    if (is_probability && m->count) {
        double rows = effective_rows(m->ones, m->count, error);
        return tp_share_interval(rows == n ? (double)m->ones : rows * (double)m->ones / n, rows);
    }
    if (m->count < 2) return (tp_interval){NAN, NAN};
    if (isnan(error.size)) error = (tp_standard_error){tp_moments_sd(m) / sqrt(n), n - 1};
    error.freedom = fmin(error.freedom, n - 1);
    double skewness = m->squares > 0 ? (double)(m->cubes / (m->squares * sqrtl(m->squares))) : 0;
    return tp_skewed_interval(tp_moments_mean(m), error, skewness);
}

/* The highest rank, from 1, that lies below the quantile at least 97.5% of the time; 0 if not even the first does. */
static double rank_below(double level, double rows) {
    double rank = floor(rows * level - NORMAL_BOUND * sqrt(rows * level * (1 - level)));
    if (rows * fmin(level, 1 - level) > COUNTLESS) return rank;
    double log_odds = log(level) - log1p(-level);
    rank = fmin(rank + 3, floor(rows)); /* above what the binomial's skewness can add */
    while (rank >= 1 && tp_beta_below(log_odds, rank, rows - rank + 1) < 0.975) rank--;
    return fmax(rank, 0);
}

tp_interval tp_quantile_shares(double level, double rows) {
    if (!(rows >= 1)) return (tp_interval){0, 0};
    rows = fmin(rows, 0x1p52); /* whose ranks are still whole */
    return (tp_interval){rank_below(level, rows) / rows, rank_below(1 - level, rows) / rows};
}

/* Wilson's interval of the share. Row k of an even design lies at the share (k + 1/2) / rows, and between two rows the
 * interpolation takes out most of what a count's rounding adds to its estimated variance. */
tp_interval tp_quantile_places(double level, double rows, tp_standard_error error) {
    double variance = fmax(rows * error.size * rows * error.size - INTERPOLATED_VARIANCE, LEAST_PLACE_VARIANCE);
    double t = tp_student_bound(0.95, (int64_t)error.freedom),
           pull = t * t * variance / (rows * rows * level * (1 - level));
    double centre = (level + pull / 2) / (1 + pull), half = sqrt(pull * (level * (1 - level) + pull / 4)) / (1 + pull);
    return (tp_interval){(centre - half) * rows - 0.5, (centre + half) * rows - 0.5};
}
