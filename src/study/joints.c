/* The section `joints`. */
#include "expr/vector.h"
#include "study/model.h"

static const tp_field common_fields[] = {{.key = "type"},
                                         {"between", .presence = TP_REQUIRED},
                                         {"at", TP_REQUIRED, TP_VECTOR, offsetof(tp_joint, at), .unit = "m"},
                                         {0}};
static const tp_field axis_fields[] = {{"axis", TP_REQUIRED, TP_DIRECTION, .offset = offsetof(tp_joint, axis)}, {0}};
static const tp_field hinge_fields[] = {{"axis", TP_REQUIRED, TP_DIRECTION, offsetof(tp_joint, axis), .dimensions = 3},
                                        {0}};

static const tp_kind joint_kinds[] = {
    {"revolute", TP_JOINT_REVOLUTE, .fields = hinge_fields},
    {"prismatic", TP_JOINT_PRISMATIC, .fields = axis_fields, .dimensions = 2, .instead = "prescribed"},
    {"ball", TP_JOINT_BALL, .dimensions = 3, .instead = "revolute"},
    {0}};

void tp_read_joints(tp_reader *r, tp_yaml section) {
    tp_entries entries = tp_read_entries(r, section, "joints");
    tp_joint *joints = TP_KEEP(r, tp_joint, entries.count);
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        tp_declare(r, entry, TP_OF_JOINT, i);
        const tp_kind *kind = tp_read_kind(r, entry->value, joint_kinds);
        joints[i] = (tp_joint){entry->name, entry->origin, kind->code, .axis = tp_vec_constant(r->graph, 0, 0, 1)};
        tp_read_fields(r, entry->value, TP_TEXT(r, "a %s joint", kind->name), common_fields, kind->fields, &joints[i]);
        tp_read_between(r, entry->value, joints[i].body);
    }
    r->plan->model.joints = joints;
    r->plan->model.n_joints = entries.count;
}
