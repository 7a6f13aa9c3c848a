/* The section `model`, its materials, and the names of its parts. */
#include "study/model.h"

#include "expr/transform.h"
#include "study/sections.h"
#include "study/signals.h"
#include "study/states.h"

static const char *owner_name(tp_owner owner) {
    static const char *const names[] = {"body", "shape", "contact", "joint", "force", "energy", "analysis"};
    return names[owner];
}

tp_item *tp_declare(tp_reader *r, const tp_entry *entry, tp_owner owner, int index) {
    tp_check_name(r, entry);
    const tp_item *earlier = tp_names_find(&r->items, entry->name);
    if (earlier)
        tp_reject(
            r, entry->origin,
            "'%s' is also the name of the %s on line %d; bodies, contacts, joints and forces need different names",
            entry->name, owner_name(earlier->owner), earlier->origin.line);
    tp_item *item = TP_SCRATCH(r, tp_item, 1);
    *item = (tp_item){.owner = owner, .index = index, .origin = entry->origin};
    tp_remember(r, &r->items, entry->name, item);
    r->subject = TP_TEXT(r, "%s '%s'", owner_name(owner), entry->name);
    return item;
}

const tp_item *tp_find_item(tp_reader *r, tp_origin at, const char *name, tp_owner owner) {
    const tp_item *item = tp_names_find(&r->items, name);
    if (item && item->owner == owner) return item;
    if (item) TP_REJECT(r, at, "'%s' is a %s; name a %s here", name, owner_name(item->owner), owner_name(owner));
    tp_offer offer = {.guess.written = name};
    for (size_t i = 0; i < r->items.capacity; i++) {
        const tp_item *known = r->items.slots[i].value;
        if (known && known->owner == owner) tp_offer_name(r, &offer, r->items.slots[i].name);
    }
    const char *fix =
        offer.count ? tp_offer_text(r, &offer, "add it to the model, or use one of") : "; the model has none";
    TP_REJECT(r, at, "unknown %s '%.60s'%s", owner_name(owner), name, fix);
}

int tp_read_item(tp_reader *r, tp_yaml node, const char *key, tp_owner owner) {
    return tp_find_item(r, node->origin, tp_read_scalar(r, node, key, "a name"), owner)->index;
}

void tp_read_between(tp_reader *r, tp_yaml map, int body[2]) {
    tp_yaml list = tp_get(map, "between");
    tp_expect_list(r, list, "between", 2, "[one_body, another]");
    for (int side = 0; side < 2; side++) body[side] = tp_read_item(r, list->items[side], "between", TP_OF_BODY);
    if (body[0] == body[1])
        TP_REJECT(r, list->origin, "'between' names '%s' twice; name two bodies, of which one may be fixed",
                  list->items[0]->text);
}

bool tp_may_move_freely(const tp_model *model, int body) {
    const tp_body *given = &model->bodies[body];
    bool is_free = !given->prescribed_angle;
    for (int k = 0; k < model->dimensions; k++) is_free |= !given->prescribed_position.at[k];
    return is_free && !given->fixed;
}

tp_expr tp_at_time_zero(tp_reader *r, tp_expr function) {
    tp_map *at_start = tp_substitution(r->graph, NULL, NULL);
    tp_map_set(at_start, tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP), tp_constant(r->graph, 0));
    tp_expr value = tp_map_get(at_start, function);
    if (!at_start) tp_reject_memory(r);
    return value;
}

typedef struct material {
    tp_expr young, poisson;
} material;

static void read_materials(tp_reader *r, tp_yaml section) {
    static const tp_field fields[] = {
        {"young", TP_REQUIRED, TP_NUMBER, offsetof(material, young), "Pa", .range = TP_POSITIVE},
        {"poisson", TP_REQUIRED, TP_NUMBER, offsetof(material, poisson), .unit = "1"},
        {0}};
    tp_entries entries = tp_read_entries(r, section, "materials");
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        r->subject = TP_TEXT(r, "material '%.100s'", entry->name);
        material m = {0};
        tp_read_fields(r, entry->value, "a material", fields, NULL, &m);
        tp_expr nu = m.poisson, one = tp_constant(r->graph, 1);
        tp_demand(r, tp_get(entry->value, "poisson")->origin,
                  tp_and(tp_gt(nu, tp_neg(one)), tp_le(nu, tp_scale(0.5, one))), nu,
                  "poisson must be above -1 and at most 0.5");
        tp_expr *compliances = TP_SCRATCH(r, tp_expr, 2);
        compliances[0] = tp_div(tp_sub(one, tp_square(nu)), m.young);
        compliances[1] = tp_div(tp_mul(tp_offset(tp_neg(nu), 2), tp_scale(2, tp_offset(nu, 1))), m.young);
        tp_remember(r, &r->materials, entry->name, (const void *)compliances);
    }
}

void tp_read_model(tp_reader *r, tp_yaml map, tp_yaml analysis) {
    static const tp_field fields[] = {
        {"dimensions", .presence = TP_REQUIRED},
        {"gravity", TP_DEFAULTED, TP_VECTOR, offsetof(tp_model, gravity), .unit = "m/s^2"},
        {.key = "materials"},
        {"bodies", .presence = TP_REQUIRED},
        {.key = "contacts"},
        {.key = "joints"},
        {.key = "forces"},
        {.key = "signals"},
        {.key = "states"},
        {0}};
    if (!map) return;
    tp_model *model = &r->plan->model;
    r->subject = "model";
    tp_yaml dimensions = tp_get(map, "dimensions");
    if (dimensions) {
        double count = tp_read_constant(r, dimensions, (tp_expected){"dimensions", .unit = "1"});
        if (count != 2 && count != 3) TP_REJECT(r, dimensions->origin, "'dimensions' must be 2 or 3, but is %g", count);
        model->dimensions = (int)count;
    }
    tp_read_fields(r, map, "'model'", fields, NULL, model);
    read_materials(r, tp_get(map, "materials"));
    tp_declare_own_names(r, map);
    tp_read_bodies(r, tp_get(map, "bodies"));
    tp_list_body_signals(r);
    tp_list_states(r);
    tp_read_contacts(r, tp_get(map, "contacts"), analysis);
    tp_match_rollers(r);
    tp_read_joints(r, tp_get(map, "joints"));
    tp_list_joint_signals(r);
    tp_read_forces(r, tp_get(map, "forces"));
    tp_list_other_signals(r);
    tp_read_rates_and_signals(r);
}
