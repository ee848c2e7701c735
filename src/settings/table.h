/* The table of settings. It drives the setter, the reference page and the genome of `evolve`.
 * Each learner lists its rows and presets beside the struct that they fill. */
#ifndef KF_SETTINGS_TABLE_H
#define KF_SETTINGS_TABLE_H

#include "settings/settings.h"

typedef enum {
    KF_SETTING_REAL,    /* double */
    KF_SETTING_INTEGER, /* int64_t */
    KF_SETTING_SWITCH,  /* bool */
    KF_SETTING_CHOICE,  /* int: an index into `choices` */
    KF_SETTING_TEXT,    /* const char * */
    KF_SETTING_LIST     /* kf_text_list */
} kf_setting_type;

/* How `evolve` treats a setting. The first generation is drawn from `low` to `high`. */
typedef struct {
    enum { KF_NO_GENE, KF_LINEAR_GENE, KF_LOG_GENE } scale;
    double low, high;
} kf_gene;

/* What a real or an integer holds while it is "auto". */
#define KF_AUTO (-1)

/* Shorthands for the rows of the table. */
#define KF_FIELD(member) offsetof(kf_settings, member)
#define KF_CHOICES(...)                                           \
    .type = KF_SETTING_CHOICE, .choices = (const char *const[]) { \
        __VA_ARGS__, NULL                                         \
    }
#define KF_REAL(from, to) .type = KF_SETTING_REAL, .low = (from), .high = (to)
#define KF_INTEGER(from, to) .type = KF_SETTING_INTEGER, .low = (from), .high = (to)
#define KF_SWITCH .type = KF_SETTING_SWITCH

typedef struct {
    const char *name;
    kf_setting_type type;
    size_t field;               /* KF_FIELD(...) */
    const char *standard;       /* the default, as a user would write it; "auto" allows "auto" */
    double low, high;           /* the range of a number, ends included */
    const char *const *choices; /* ends in NULL */
    bool fixed;                 /* an update may not change it */
    int since;                  /* the format version that brought it, if not the first */
    kf_gene gene;
    const char *help;
} kf_setting;

typedef struct {
    const char *name;
    const char *help;
    const char *lines; /* a settings file */
} kf_preset;

/* Names are unique across groups. Both lists end in an entry without a name. */
typedef struct {
    const char *name; /* the learner that reads these, or "general" or "evolve" */
    const kf_setting *settings;
    const kf_preset *presets; /* or NULL */
} kf_setting_group;

extern const kf_setting_group kf_general_group, kf_boost_group, kf_dual_group, kf_learnpp_group,
    kf_evolve_group;

/* All of them, and then NULL. */
extern const kf_setting_group *const kf_setting_groups[];

/* The group of the learner that `settings` chooses. */
const kf_setting_group *kf_learner_group(const kf_settings *settings);

/* These give KF_BAD_ARGUMENT for an unknown name, and suggest the nearest. */
kf_status kf_setting_find(const char *name, const kf_setting **setting, kf_error *error);
kf_status kf_preset_find(const char *name, const kf_preset **preset, kf_error *error);

static inline kf_source kf_setting_source(const kf_settings *settings, const kf_setting *setting) {
    return settings->source[setting->field];
}

/* The value of a real (perhaps KF_AUTO), an integer or a switch, or the index of a choice. */
double kf_setting_number(const kf_settings *settings, const kf_setting *setting);

/* Sets one of those as if by name, to the nearest value that it can take. */
void kf_setting_set_number(kf_settings *settings, const kf_setting *setting, double value);

/* Appends the lines of a settings file for those of `group` (NULL: of every group) whose source is
 * `least` or later. kf_settings_parse reads back exactly the same values. */
void kf_settings_write(const kf_settings *settings, const kf_setting_group *group, kf_source least,
                       kf_writer *out);

/* Text to compare settings by. One that a later format added stands in it only if it is set, so
 * that the text is what an earlier release wrote. */
void kf_settings_write_identity(const kf_settings *settings, const kf_setting_group *group,
                                kf_writer *out);

#endif
