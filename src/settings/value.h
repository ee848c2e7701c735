/* The value of one setting, to and from text. Only this folder needs it. */
#ifndef KF_SETTINGS_VALUE_H
#define KF_SETTINGS_VALUE_H

#include "base/number.h"
#include "settings/table.h"

static inline bool kf_holds_text(const kf_setting *setting) {
    return setting->type == KF_SETTING_TEXT || setting->type == KF_SETTING_LIST;
}

/* Checks `text` and stores it, or appends it to a list. The source is left as it is. */
kf_status kf_value_parse(kf_settings *settings, const kf_setting *setting, const char *text,
                         kf_error *error);
void kf_value_reset(kf_settings *settings, const kf_setting *setting);

/* The value as a user would write it: an item for each of a list, and none for text that is not
 * set. It borrows from `settings` and from `spelling`. */
typedef struct {
    kf_number_text number;
    const char *item;
} kf_spelling;
kf_text_list kf_value_texts(const kf_settings *settings, const kf_setting *setting,
                            kf_spelling *spelling);

bool kf_values_equal(const kf_settings *a, const kf_settings *b, const kf_setting *setting);

/* Sets a setting, or applies the preset that `value` names, unless a later source has spoken. */
kf_status kf_settings_apply(kf_settings *settings, const char *name, const char *value,
                            kf_source source, kf_error *error);

/* Calls `visit` for each `name=value` line of a settings file. `error->row` is the line at fault.
 */
typedef kf_status kf_line_visitor(void *context, const char *name, const char *value,
                                  kf_error *error);
kf_status kf_settings_each_line(const char *text, kf_line_visitor *visit, void *context,
                                kf_error *error);

#endif
