/* Which values of a block are in which vector registers. Each value lives in a group of `ways` registers, and each
 * instruction is written once for each of them: these independent copies hide its latency. A value goes to its slot
 * only if it is needed after the block, or if its group is taken from it. */
#pragma once

#include "expr/native/target.h"

enum { TP_MOST_GROUPS = 32, TP_NO_GROUP = -1 };

typedef struct tp_register_group {
    int32_t place;
    int32_t next_use; /* 0 if the group is free once the present instruction is written */
    bool unsaved;
} tp_register_group;

struct tp_block {
    const tp_target *target;
    tp_assembler *as;
    int ways, group_count, now;
    uint32_t taken, pinned; /* sets of groups; the second are those of the present instruction */
    tp_register_group groups[TP_MOST_GROUPS];
};

/* An argument of the present instruction. */
struct tp_source {
    int32_t place, next_use;
    int group;
};

/* A constant is in its group's last register alone, which a result overwrites last. */
static inline int tp_register_of(const tp_block *b, tp_source s, int way) {
    return s.group * b->ways + (s.place < 0 ? b->ways - 1 : way);
}
static inline int tp_free_groups(const tp_block *b) { return b->group_count - __builtin_popcount(b->taken); }
static inline bool tp_is_spare(tp_source s) { return s.group != TP_NO_GROUP && !s.next_use; }
static inline bool tp_is_writable(tp_source s) { return tp_is_spare(s) && s.place >= 0; }

/* Sets the source's group, if it has one. */
void tp_find_source(tp_block *b, tp_source *s);
void tp_load_source(tp_block *b, tp_source *s);
void tp_save_source(tp_block *b, int32_t slot, tp_source s);

/* A group that no argument is in. */
int tp_take_group(tp_block *b);
/* That of a spare argument, or a new one. */
int tp_result_group(tp_block *b, const tp_source *args, int count);
/* A group that holds the value, and may be overwritten. */
int tp_writable_copy(tp_block *b, tp_source s);
/* Ends an instruction, and frees the groups that nothing reads again. */
void tp_unpin_groups(tp_block *b);
