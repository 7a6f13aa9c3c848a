/* The section `contacts`, and what each analysis can honour of it. */
#include "geometry/geometry.h"
#include "study/model.h"

#include <string.h>

#define AT(member) offsetof(tp_contact, member)

static const tp_field contact_fields[] = {
    {"between", .presence = TP_REQUIRED},
    {"restitution", TP_OPTIONAL, TP_NUMBER, AT(restitution), "1", .range = TP_FRACTION},
    {.key = "friction"},
    {.key = "rolling_resistance"},
    {"spin_resistance", .dimensions = 3},
    {0}};

static const tp_field penalty_fields[] = {
    {.key = "law"},
    {"damping", TP_OPTIONAL, TP_NUMBER, AT(damping), "s/m", .range = TP_NOT_NEGATIVE},
    {.key = "stiffness"},
    {"exponent", TP_DEFAULTED, TP_NUMBER, AT(exponent), "1", TP_POSITIVE, .fallback = 1.5},
    {"slip_velocity", TP_OPTIONAL, TP_NUMBER, AT(slip_velocity), "m/s", .range = TP_POSITIVE},
    {"min_impact_velocity", TP_OPTIONAL, TP_NUMBER, AT(min_impact_velocity), "m/s", .range = TP_POSITIVE},
    {0}};

static const tp_field stribeck_fields[] = {
    {"coulomb", TP_REQUIRED, TP_NUMBER, AT(friction.coulomb), "1", .range = TP_NOT_NEGATIVE},
    {"breakaway", TP_REQUIRED, TP_NUMBER, AT(friction.breakaway), "1", .range = TP_NOT_NEGATIVE},
    {"breakaway_velocity", TP_REQUIRED, TP_NUMBER, AT(friction.breakaway_velocity), "m/s", .range = TP_POSITIVE},
    {"viscous", TP_DEFAULTED, TP_NUMBER, AT(friction.viscous), "s/m", .range = TP_NOT_NEGATIVE},
    {0}};

static void read_friction(tp_reader *r, tp_yaml node, tp_contact *contact) {
    tp_friction *friction = &contact->friction;
    tp_analysis_type analysis = r->plan->analysis.type;
    friction->coulomb = tp_constant(r->graph, 0);
    if (!node) return;
    if (node->kind != TP_YAML_MAP || tp_get(node, "distribution") || tp_get(node, "values")) {
        friction->coulomb = tp_read_number(r, node, (tp_expected){"friction", "1", .range = TP_NOT_NEGATIVE});
    } else {
        tp_read_fields(r, node, "a Stribeck curve", stribeck_fields, NULL, contact);
        tp_demand(r, tp_get(node, "breakaway")->origin, tp_ge(friction->breakaway, friction->coulomb),
                  friction->breakaway, "breakaway must not be below coulomb");
        if (analysis != TP_ANALYSIS_PENALTY)
            TP_REJECT(r, node->origin,
                      "only the analysis 'penalty' has a Stribeck curve; use that, or one "
                      "coefficient of friction in 'timestep'");
    }
    if (analysis == TP_ANALYSIS_ASSEMBLY && !tp_is_value(friction->coulomb, 0))
        TP_REJECT(r, node->origin,
                  "the analysis 'assembly' has no friction; remove 'friction', or use the analysis 'timestep'");
}

const char *tp_stiffness_unit(tp_reader *r, tp_expr exponent) {
    if (!tp_is_constant(exponent)) return "";
    return exponent->value == 1 ? "N/m" : TP_KEEP_TEXT(r, "N/m^%g", exponent->value);
}

static tp_expr read_stiffness(tp_reader *r, tp_yaml node, tp_expr exponent) {
    return tp_read_number(r, node, (tp_expected){"stiffness", tp_stiffness_unit(r, exponent), .range = TP_POSITIVE});
}

static bool touches_along_lines(const tp_reader *r, const tp_contact *contact) {
    for (const tp_pair *pair = contact->pairs; pair < contact->pairs + contact->n_pairs; pair++)
        if (!tp_are_prisms(&r->shapes[pair->shape[0]], &r->shapes[pair->shape[1]])) return false;
    return true;
}

static void note_unused(tp_reader *r, tp_yaml map, const char *key, const char *why) {
    if (tp_get(map, key)) tp_note_unused(r, tp_get(map, key)->origin, key, why);
}

static void check_compliant(tp_reader *r, tp_yaml map, tp_contact *contact) {
    if (r->plan->analysis.is_static) {
        note_unused(r, map, "slip_velocity", "nothing slides at an equilibrium");
        tp_expr holds = contact->friction.breakaway ? contact->friction.breakaway : contact->friction.coulomb;
        contact->friction = (tp_friction){.coulomb = holds};
        contact->slip_velocity = NULL;
        if (!contact->restitution && !contact->damping) contact->damping = tp_constant(r->graph, 0);
    }
    if (contact->restitution && contact->damping)
        TP_REJECT(r, tp_get(map, "damping")->origin, "'restitution' and 'damping' both set its loss; keep one");
    if (!contact->restitution && !contact->damping)
        TP_REJECT(r, contact->origin,
                  "the analysis 'penalty' needs its 'restitution' or its 'damping'; for no loss, "
                  "write restitution: 1");
    if (contact->restitution) {
        tp_demand(r, tp_get(map, "restitution")->origin, tp_gt(contact->restitution, tp_constant(r->graph, 0)), NULL,
                  "restitution must be above 0 in 'penalty'; the analysis 'timestep' takes 0");
    } else {
        note_unused(r, map, "law", "'damping' is given");
        note_unused(r, map, "min_impact_velocity", "'damping' is given");
    }
    if (contact->friction.breakaway) note_unused(r, map, "slip_velocity", "the Stribeck curve has its own width");
}

static void check_rigid(tp_reader *r, tp_yaml map, tp_contact *contact) {
    const tp_analysis *analysis = &r->plan->analysis;
    for (const tp_field *field = penalty_fields; field->key; field++) {
        /* Points that are struck at once share the blow by their stiffness. */
        bool is_elastic = !strcmp(field->key, "stiffness") || !strcmp(field->key, "exponent");
        if (!is_elastic || analysis->type != TP_ANALYSIS_RIGID) note_unused(r, map, field->key, TP_PENALTY_ALONE);
    }
    if (!contact->restitution) contact->restitution = tp_constant(r->graph, 0);
    if (tp_is_value(contact->restitution, 0) || analysis->scheme == TP_SCHEME_MOREAU ||
        analysis->type == TP_ANALYSIS_RIGID)
        return;
    tp_origin at = tp_get(map, "restitution")->origin;
    if (analysis->type == TP_ANALYSIS_TIMESTEP)
        TP_REJECT(r, at,
                  "the scheme 'stewart-trinkle' is inelastic; for a restitution above 0, write 'scheme: moreau' "
                  "in the analysis");
    if (analysis->type == TP_ANALYSIS_ASSEMBLY)
        TP_REJECT(r, at,
                  "the analysis 'assembly' is inelastic; remove 'restitution', or use the analysis 'timestep' "
                  "with 'scheme: moreau'");
    tp_warn(r, at,
            "'restitution' has no effect, as the analysis 'forces' has no impacts; 'penalty' and 'timestep' "
            "with 'scheme: moreau' use it");
}

void tp_check_contact_law(tp_reader *r, tp_yaml map, tp_contact *contact) {
    if (r->plan->analysis.type == TP_ANALYSIS_PENALTY)
        check_compliant(r, map, contact);
    else
        check_rigid(r, map, contact);
}

static void read_contact(tp_reader *r, tp_yaml map, tp_contact *contact, tp_names *listed) {
    static const char *const laws[] = {"calibrated", "hunt-crossley", "lankarani-nikravesh",
                                       "flores",     "gonthier",      NULL};
    tp_read_fields(r, map, r->subject, contact_fields, penalty_fields, contact);
    tp_read_pairs(r, tp_get(map, "between"), contact, listed);
    read_friction(r, tp_get(map, "friction"), contact);
    if (tp_get(map, "law")) contact->law = tp_read_word(r, tp_get(map, "law"), "law", laws);
    if (!tp_get(map, "stiffness") && !tp_get(map, "exponent") && touches_along_lines(r, contact))
        contact->exponent = tp_constant(r->graph, TP_LINE_EXPONENT);
    if (tp_get(map, "stiffness")) contact->stiffness = read_stiffness(r, tp_get(map, "stiffness"), contact->exponent);
    tp_check_contact_law(r, map, contact);
}

static void mark(tp_reader *r, tp_yaml name, tp_contact *contact, bool as_finger) {
    if (as_finger && !contact->close)
        TP_REJECT(r, name->origin, "the finger '%s' is not in 'close'; add it there", contact->name);
    contact->close = true;
    contact->finger = as_finger;
}

/* Marks the contacts that an assembly's `close` or `fingers` lists. */
static void mark_listed(tp_reader *r, tp_yaml list, const char *key, tp_contact *contacts, bool as_finger) {
    int n_contacts = r->plan->model.n_contacts;
    for (int i = 0; list && i < tp_item_count(list); i++) {
        tp_yaml name = tp_item_at(list, i);
        bool matched = false;
        if (strchr(name->text, '*')) {
            tp_spend_comparisons(r, name->origin, (size_t)n_contacts);
            for (int c = 0; c < n_contacts; c++) {
                if (!tp_name_matches(name->text, contacts[c].name)) continue;
                mark(r, name, &contacts[c], as_finger);
                matched = true;
            }
        }
        if (!matched) mark(r, name, &contacts[tp_read_item(r, name, key, TP_OF_CONTACT)], as_finger);
    }
}

void tp_read_contacts(tp_reader *r, tp_yaml section, tp_yaml analysis) {
    tp_entries entries = tp_read_entries(r, section, "contacts");
    tp_contact *contacts = TP_KEEP(r, tp_contact, 3 * entries.count);
    r->plan->model.contacts = contacts;
    r->plan->model.n_contacts = entries.count;
    tp_names listed = {0};
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        tp_declare(r, entry, TP_OF_CONTACT, i);
        contacts[i] = (tp_contact){.name = entry->name, .origin = entry->origin};
        read_contact(r, entry->value, &contacts[i], &listed);
        tp_read_resistances(r, entry->value, contacts, i);
    }
    r->subject = "analysis";
    mark_listed(r, tp_get(analysis, "close"), "close", contacts, false);
    mark_listed(r, tp_get(analysis, "fingers"), "fingers", contacts, true);
}
