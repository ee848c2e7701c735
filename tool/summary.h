/* The parts that the summaries of several commands share. */
#ifndef KEEPFIT_TOOL_SUMMARY_H
#define KEEPFIT_TOOL_SUMMARY_H

#include "figures.h"
#include "layout.h"
#include "result.h"

/* How many names of a long list a summary shows. */
enum { A_FEW_NAMES = 12 };

/* "a, b, c and 4 more", from a list of texts. The caller frees it. */
char *join_names(const json_t *names, size_t most);

/* A setting's value as --set takes it. The caller frees it. */
char *setting_text(const json_t *value);

/* The target, the columns of each type and those left out, from a report that has such keys. */
void print_schema(const json_t *report, size_t most_names);

/* Any series, the learner and the number of networks. */
void print_networks(const json_t *report);

/* A row for each score, with a column for each of the `count` objects. `titles` may be NULL. */
void print_scores(const json_t *const *scores, const char *const *titles, size_t count);

figure rows_at(const json_t *object, const char *key);

/* Nothing if no row is pending. */
void print_pending(const json_t *report);

/* It prints nothing for a model without one. */
void print_threshold(const json_t *report);

#endif
