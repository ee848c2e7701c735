/* The features that a model derives, as part of an exported C file. */
#ifndef KF_EXPORT_DERIVED_H
#define KF_EXPORT_DERIVED_H

#include "history/events.h"

enum { KF_MOST_EXPORTED_ENTITIES = 250000 };

/* KF_UNSUPPORTED if a C file or a graph cannot hold what the features come from. */
kf_status kf_check_derived(const kf_schema *schema, const kf_events *events, bool is_c,
                           kf_error *error);

/* Defines `derive`, which reads cells as the code before it does. `events` may be NULL. Check
 * `scratch` and `out` afterwards. */
void kf_write_c_derived(const kf_schema *schema, const kf_events *events, kf_arena *scratch,
                        kf_writer *out);

#endif
