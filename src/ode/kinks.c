/* Closing in on a kink that no switch marks, such as the end of a stuck point's load. A step that reaches it fails by
 * far, and the short one that follows has hardly any error, so error control alone would try the whole way again, and
 * gain a small share of it each time. */
#include "ode/work.h"

/* A step has met a kink if error control cuts it to less than the first share, or refuses it twice. It still lies
 * ahead while steps could grow by the second factor. */
static const double SHARP_CUT = 0.5, EASY_GROWTH = 1.5;
/* A step then takes the first share of what is left of that one, while this is the second number of steps or more. */
static const double OF_WAY_LEFT = 0.7, STEPS_LEFT = 1.5;

void tp_mind_kinks(const tp_ode *p, tp_kinks *kinks, tp_pack *frame, tp_lane_set lanes, tp_lane_set passed) {
    const double *step = frame[p->step.slot].lane, *wish = frame[p->next_wish.slot].lane,
                 *end = frame[p->end.slot].lane;
    kinks->ahead &= lanes;
    TP_EACH_LANE (lane, lanes & ~passed) {
        if (!(wish[lane] < SHARP_CUT * step[lane]) && !(kinks->refused & tp_lane_bit(lane))) continue;
        kinks->ahead |= tp_lane_bit(lane);
        kinks->before[lane] = end[lane];
    }
    kinks->refused = lanes & ~passed;
    TP_EACH_LANE (lane, kinks->ahead ? kinks->ahead & tp_flagged(p, frame, p->accepted.slot) : 0) {
        double left = kinks->before[lane] - end[lane], *cap = &frame[p->cap.slot].lane[lane];
        if (wish[lane] < EASY_GROWTH * step[lane] || left < STEPS_LEFT * step[lane])
            kinks->ahead &= ~tp_lane_bit(lane);
        else if (step[lane] > 0)
            *cap = tp_lesser(OF_WAY_LEFT * left, *cap);
    }
}
