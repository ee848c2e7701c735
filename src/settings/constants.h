/* The tuned constants of learning. They are not settings, so any release may change them.
 *
 * A benchmark overrides them when it builds the library: see docs/measuring.md. */
#ifndef KF_SETTINGS_CONSTANTS_H
#define KF_SETTINGS_CONSTANTS_H

#include <stddef.h>

/* A full run is `steps` or `epochs`, whichever is longer. On real rows, networks train
 * `stretch` times as long as the search found. A clean table gets other chains and rounds. */
typedef struct {
    size_t knots, chains, networks, clean_chains, clean_rounds, depth, steps;
    double epochs, stretch;
    double held_share; /* that all chains together hold back */
} kf_effort;

typedef struct {
    kf_effort effort[3]; /* by the setting `effort` */

    /* ---- Boosting */
    size_t checks;                /* of the validation loss, while one network trains */
    size_t stale_checks;          /* without a gain, which stop a network */
    size_t stale_rounds;          /* without a gain, which stop boosting */
    double most_chain_held_share; /* that one chain holds back */
    double most_held_rows;        /* that one chain holds back */
    double loss_tolerance;        /* by which a validation loss counts as no worse */
    double clean_stop_fraction;   /* above which a table is clean, if it has so many rows: */
    size_t clean_rows;
    size_t large_rows, large_units;     /* from so many rows on, networks are at least so wide */
    size_t most_replicas, replica_rows; /* of one network, and the fewest rows for each */
    double total_shrinkage; /* of a chain: a little over 2 leaves a few percent to calibration */
    double temperature_prior_rows; /* that pull the inverse temperature towards 1 */

    /* ---- Optimising one network */
    double learning_rate; /* of AdamW */
    double sgd_learning_rate;
    double weight_decay;
    double spline_decay;       /* which pulls a curve towards its slope */
    double prior_rows;         /* past which both decays fall */
    double plenty_per_feature; /* rows, below which those of a classifier are scarce */
    double scarce_decay;       /* times more weight decay, with no rows */
    double scarce_spline_cut;  /* the share of the spline rate that is lost then */
    double scarce_swaps;       /* the share of cells that are swapped then */
    float momentum;
    float power_memory; /* Adam's beta 2 */
    /* A curve divides its momentum by its own size, which makes its steps longer than Adam's. */
    float curve_rate;
    float output_rate; /* the output starts at 0 and has furthest to go */
    /* Times that of a spline, since a category has no neighbours to help. */
    double category_decay;
    double warm_up; /* the share of the steps over which the rate rises */

    /* ---- Categories */
    size_t few_categories;  /* in a column of no more, each gets a slot in the networks */
    size_t common_rows;     /* that earn a slot in any other */
    size_t most_categories; /* of a column, with a slot */

    /* ---- The search for hyperparameters */
    double middle_spline_rate;
    double spline_rate_ratio; /* between it and its rivals */
    double spline_spread;     /* the factor by which a network's may be lower or higher */
    double jitter;            /* the share of its knots by which a number is moved */
    double jitter_margin;     /* the share of a trial's loss that this must gain */
    double preliminary_run;   /* a share of a full run, as are the next two */
    double trial_run;
    double least_stop_fraction;
    /* A trial network that overfits within this share of its steps does so early. */
    double early_overfit;
    /* The share of the loss that more effort must be able to remove for all of it to be spent. */
    double ample_headroom;
    double most_spared;
    /* Past these shares of the effort spared, there are fewer networks. */
    double spared_for_fewer, spared_for_fewest;
    double
        feature_scale_power; /* of the reliance on a feature, for each doubling of the features */
    double most_feature_scale_power;
    double least_feature_scale;
    double noise_scale_ratio; /* to the median scale, up to which a feature may be noise */
    double jagged_deviations; /* that prove a feature jagged */
    double rehearsed_jagged_deviations; /* fewer, since rehearsed rows dilute the proof */

    /* ---- Updating */
    double largest_pending_share; /* of `pending_rows`: a batch of that size does not wait */
    double most_renewal;          /* the share of all weight that may be newer than the networks */
    double most_put_off;          /* and that they may not have been retrained on */
    /* By which the error of a batch that the head explains may exceed the usual one. */
    double put_off_tolerance;
    double usual_rows;     /* held-back rows that the usual loss remembers */
    double retraining_run; /* the share of a network's steps, if the batch is all there is */
    /* By which the error of a surprising batch exceeds the usual one, beyond chance. */
    double surprise;
    double rehearsed_per_row; /* rows drawn for each that was seen */
    double most_rehearsed;    /* rows drawn from a megabyte of memory */

    double retraining_rehearsal; /* the share of those that retraining draws */
    double retraining_rate;      /* the share of the learning rate, if the batch is all there is */
    double rehearsed_weight;     /* of the past against new rows, of which it is a blurred copy */
    double residual_pull; /* times the batch's share of all weight: the share of a residual that
                             retraining gets */
    double class_trust;   /* in the residual of a class's smallest cluster */
    double variant_share; /* of the rows drawn for new networks, which come again in another
                             category */
    size_t grid_rows;     /* pseudo-rows that stand for a past without a memory */
    double
        young_rows; /* for each feature, at which clusters' targets count as much as the teacher */

    /* ---- The head. Variances are those of one weight, in units of the noise. */
    float lasting_variance, fading_variance, unit_variance; /* before any row */
    float word_variance, class_word_variance; /* where words explain half of the target */
    double common_share;                      /* above which one class makes the others rare */
    double pair_deviations;                   /* by which a pair of columns must beat chance */
    double least_pair_gain,
        least_gain_of_pairs; /* shares of the squared error: of each, and of all */
    float first_bayes_share;
    float smoothing_terms; /* of all classes, that naive Bayes adds to those of each */
    float label_phrase_share, least_trigram_share; /* of a word's variance */
    /* By which the first two are larger for the score of a value, which is small beside log odds.
     */
    float score_variance_ratio;
    float wide_variance;         /* the first guess for the levels of a wide column */
    double variance_prior_slots; /* that a first guess counts as, where rows estimate it */
    double most_log_variance;    /* of all columns together, under a log link */
    double additive_share, additive_share_variance; /* the prior of a first fit's mixture */

    double fading_strides;    /* the fading time, in the times that an update usually adds */
    double least_stride_rows; /* that count as an update for this */
    double strides_remembered;

    double review_rows;   /* whose errors are needed to change a variance */
    double variance_step; /* by which one review may move the log of a fading variance */
    double least_fading_variance, most_fading_variance;
    double gain_rows;            /* whose errors are needed to scale weights */
    double gain_variance;        /* of the prior on the share by which weights are scaled */
    double most_gain, most_loss; /* bounds on that share */
    double gains_kept;           /* the share of that regression's evidence that a review leaves */
    double shift_deviations;     /* standard errors, from which a slot's mean error is a shift */
    double least_shift;          /* its square must also be this share of the noise */
    double most_lacking_rows;    /* expected of the classes that a batch lacks */

    /* ---- The memory */
    /* A feature counts in grouping rows by how much the model bends along it, over this share of
     * its knots, and by these shares of its slope and of the gaps between its categories. */
    double bend_step, slope_share, category_share;
    double least_kept; /* of a cluster that is flatly contradicted */
} kf_learning_constants;

extern const kf_learning_constants kf_constants;

#endif
