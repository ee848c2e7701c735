#include <strings.h>

#include "settings/table.h"

#define NAMED(member) .name = #member, .field = KF_FIELD(member)

/* The largest whole number that survives a trip through JSON. */
#define LARGEST_SEED 9007199254740991.0

static const kf_setting SETTINGS[] = {
    {NAMED(target), .type = KF_SETTING_TEXT, .fixed = true, .help = "The column to predict."},
    {NAMED(task), KF_CHOICES("auto", "regression", "classification"), .standard = "auto",
     .fixed = true, .help = "Whether the target is a number or a class."},
    {NAMED(learner), KF_CHOICES("boost", "dual", "learnpp"), .standard = "boost", .fixed = true,
     .help = "The kind of model: boosted networks, one network with slow and fast weights, or "
             "Learn++."},
    {NAMED(seed), KF_INTEGER(0, LARGEST_SEED), .standard = "0",
     .help = "Equal data, settings and seed give an equal model."},
    {NAMED(weight), .type = KF_SETTING_TEXT, .help = "The column that holds each row's weight."},
    {NAMED(class_weight), .type = KF_SETTING_LIST, .fixed = true,
     .help = "CLASS=WEIGHT multiplies the weight of a class's rows. The value balanced gives "
             "each class the same total weight, going by all rows seen so far."},
    {NAMED(ignore), .type = KF_SETTING_LIST, .help = "A column to leave out."},
    {NAMED(categorical), .type = KF_SETTING_LIST,
     .help = "A column whose values are categories, whatever they look like."},
    {NAMED(text), .type = KF_SETTING_LIST, .since = 3,
     .help = "A column whose words are to be learned, whatever it looks like."},
    {NAMED(increasing), .type = KF_SETTING_LIST, .since = 2,
     .help = "A column of numbers with which the prediction, or the probability of the positive "
             "class, may only rise."},
    {NAMED(decreasing), .type = KF_SETTING_LIST, .since = 2,
     .help = "A column of numbers with which the prediction, or the probability of the positive "
             "class, may only fall."},
    {NAMED(missing), .type = KF_SETTING_LIST,
     .help = "A word or number that stands for a missing value, besides the usual ones."},
    {NAMED(not_missing), .type = KF_SETTING_LIST, .since = 2,
     .help = "One of the usual missing words, such as NA, that is a category or a class here."},
    {NAMED(decimal), KF_CHOICES("auto", "point", "comma"), .standard = "auto",
     .help = "The decimal mark of numbers that are given as text."},
    {NAMED(date_order), KF_CHOICES("auto", "day_first", "month_first"), .standard = "auto",
     .help = "How to read a date such as 03/04/2024."},
    {NAMED(extra_columns), KF_CHOICES("ignore", "learn"), .standard = "ignore",
     .help = "What an update does with columns that the model does not know."},
    {NAMED(check_tolerance), KF_REAL(0, 1e6), .standard = "0.05",
     .help = "An update is refused if the error on its check rows grows by more than this share."},
    {NAMED(metric),
     KF_CHOICES("auto", "rmse", "mae", "log_loss", "error_rate", "auc", "average_precision"),
     .standard = "auto", .since = 2,
     .help = "What checks, backtests and evolution judge by. Auto is the metric of the loss, and "
             "for checks of a classifier both the error rate and log loss."},
    {NAMED(threshold), .type = KF_SETTING_TEXT, .since = 2,
     .help = "For two classes: the probability from which the positive one is predicted. With f1, "
             "precision=P or recall=R, each update finds it anew."},
    {NAMED(positive), .type = KF_SETTING_TEXT, .since = 2,
     .help = "The class that a threshold, precision, recall and constraints are about. By default "
             "it is the second of the model's classes."},
    {NAMED(new_classes), KF_CHOICES("learn", "refuse"), .standard = "learn", .since = 2,
     .help = "What an update does with a class that the model does not know."},
    {NAMED(outliers), KF_CHOICES("guard", "learn"), .standard = "guard", .since = 2,
     .help =
         "With guard, a few targets that lie far beyond all others are left out, and such weights "
         "are capped. With learn, they count as they are."},
    {NAMED(key), .type = KF_SETTING_TEXT, .since = 2,
     .help = "The column that identifies a row. It is no feature, and a row whose key is among the "
             "last 250,000 learned is skipped, unless it corrects the label."},
    {NAMED(keep_versions), KF_INTEGER(0, 10000), .standard = "10", .since = 2,
     .help = "Earlier versions that an in-place update keeps beside the model, for a rollback."},
    {NAMED(series), .type = KF_SETTING_LIST, .fixed = true, .since = 3,
     .help = "A column that tells one series from another, such as the store. By default a "
             "regression finds them itself. The value none turns forecasting from history off."},
    {NAMED(time), .type = KF_SETTING_TEXT, .fixed = true, .since = 3,
     .help = "The column that gives each row's time, for series, entity and label_delay. It holds "
             "dates, or numbers such as years."},
    {NAMED(horizon), KF_INTEGER(1, KF_LONGEST_HORIZON), .standard = "auto", .fixed = true,
     .since = 3,
     .help = "How many steps ahead a series is forecast from its history. Auto is 48 hours, 28 "
             "days, 13 weeks, 18 months, 8 quarters or 6 years."},
    {NAMED(entity), .type = KF_SETTING_LIST, .fixed = true, .since = 3,
     .help = "A column that names whom a row is about, such as the customer. The model keeps what "
             "each one did before, and predicts from that."},
    {NAMED(label_delay), .type = KF_SETTING_TEXT, .fixed = true, .since = 3,
     .help = "How long it takes until a label is final, such as 7d or 12h. A newer row counts "
             "for its entities, and its label is learned when it comes again later."},
    {0},
};

const kf_setting_group kf_general_group = {"general", SETTINGS, NULL};

bool kf_series_are_off(const kf_settings *settings) {
    return settings->series.count == 1 && strcasecmp(settings->series.items[0], "none") == 0;
}
