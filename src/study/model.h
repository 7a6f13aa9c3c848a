/* What the readers of a model's parts share. */
#pragma once

#include "study/entries.h"
#include "study/fields.h"

/* A body, contact, joint or force, which share one set of names. */
typedef struct tp_item {
    tp_owner owner;
    int index;
    tp_origin origin;
    int first_shape, n_shapes; /* a body's */
} tp_item;

/* Refuses a name that is taken, and makes the item r->subject. */
tp_item *tp_declare(tp_reader *r, const tp_entry *entry, tp_owner owner, int index);
/* Refuses a name that is not one of `owner`'s. */
const tp_item *tp_find_item(tp_reader *r, tp_origin at, const char *name, tp_owner owner);
int tp_read_item(tp_reader *r, tp_yaml node, const char *key, tp_owner owner);
/* The two bodies of a map's `between`. */
void tp_read_between(tp_reader *r, tp_yaml map, int body[2]);

/* Whether some coordinate of a body is free. */
bool tp_may_move_freely(const tp_model *model, int body);
/* The value of a function of t at the start. */
tp_expr tp_at_time_zero(tp_reader *r, tp_expr function);

/* Each takes its section, which may be NULL. */
void tp_read_bodies(tp_reader *r, tp_yaml section);
void tp_read_shapes(tp_reader *r, tp_yaml section, const char *body_name, tp_item *body);
/* parts.c. The keys of a shape that has an outline. */
void tp_read_part(tp_reader *r, tp_yaml map, tp_shape *shape);
/* rollers.c. Once the contacts are read: marks the holes and cams that their circles can meet with no search. */
void tp_match_rollers(tp_reader *r);
/* convex.c. The keys of a `convex`, which is read into `**shapes`. A file's objects take its place; gives their count.
 */
int tp_read_convex(tp_reader *r, tp_yaml map, tp_shape **shapes);
/* Has the faces, edges and vertices of a `convex` that varies worked out for each row. */
void tp_find_features_in_rows(tp_reader *r, tp_shape *shape);
/* turned.c. The meridian of a turned shape; and what another shape needs to meet one. */
void tp_read_turned(tp_reader *r, tp_yaml map, tp_shape *shape);
void tp_prepare_for_turned(tp_reader *r, tp_origin at, const tp_shape *turned, tp_shape *other);
/* Gives a body with a density its mass and inertia, and moves its frame to the centre of mass. */
void tp_weigh_shapes(tp_reader *r, tp_yaml map, const tp_item *item, tp_body *body);
void tp_read_contacts(tp_reader *r, tp_yaml section, tp_yaml analysis);
void tp_read_joints(tp_reader *r, tp_yaml section);
void tp_read_forces(tp_reader *r, tp_yaml section);

/* Refuses what the analysis cannot honour of the contact that `map` describes, and fills in its defaults. */
void tp_check_contact_law(tp_reader *r, tp_yaml map, tp_contact *contact);
/* Reads a joint's drive, limits and friction, or a coupling's backlash, into inner parts. The model's lists have room.
 */
void tp_read_inner_parts(tp_reader *r, tp_yaml map, tp_joint *joint, tp_body *bodies, tp_contact *contacts);
/* Reads a contact's resistance to rolling and spinning into inner contacts, for which the list has room. */
void tp_read_resistances(tp_reader *r, tp_yaml map, tp_contact *contacts, int index);
/* Fills in the pairs that `between` lists. `listed` holds those of the contacts before it, and starts empty. */
void tp_read_pairs(tp_reader *r, tp_yaml between, tp_contact *contact, tp_names *listed);
/* N/m^exponent; "" if the exponent varies. */
const char *tp_stiffness_unit(tp_reader *r, tp_expr exponent);
/* A unit quaternion, which is no turn if `node` is NULL. */
void tp_read_orientation(tp_reader *r, tp_yaml node, tp_expr quaternion[4]);

#define TP_PENALTY_ALONE "only the analysis 'penalty' uses it"
