#include <unistd.h>

#include "evolve/evolve.h"
#include "support/support.h"

#define SMALL "target=y\nlearner=dual\ndual_units=8\ndual_epochs=4\nevolve_population=8\n"

enum { TRIALS = 9 };
static const kf_replay THREE = {.size = sizeof THREE, .batches = 3};

static kf_status try_starting(const sample *data, const kf_replay *replay, const char *more,
                              kf_evolution **evolution) {
    kf_settings *settings = settings_of(SMALL);
    assert_ok(kf_settings_parse(settings, more, &last_error));
    kf_status status = kf_evolution_new(data->table, replay, settings, evolution, &last_error);
    kf_settings_free(settings);
    return status;
}

static kf_evolution *evolved(const sample *data, const char *more, int generations, int threads) {
    kf_evolution *evolution;
    assert_ok(try_starting(data, &THREE, more, &evolution));
    for (int i = 0; i < generations; i++)
        assert_ok(kf_evolution_step(evolution, &(kf_run){sizeof(kf_run), threads}, &last_error));
    return evolution;
}

/* It frees the evolution. */
static char *last_report(kf_evolution *evolution) {
    char *report;
    assert_ok(kf_evolution_report(evolution, &report, &last_error));
    kf_evolution_free(evolution);
    return report;
}

static void assert_same_and_free(kf_evolution *a, kf_evolution *b) {
    char *first = last_report(a), *second = last_report(b);
    assert_string_equal(first, second);
    kf_free(first);
    kf_free(second);
}

/* Decodes the next JSON string in place. Trials of these settings escape only their line ends. */
static char *next_text(char **json) {
    char *text = strchr(*json, '"') + 1, *from = text, *to = text;
    for (; *from != '"'; from++) {
        *to++ = *from;
        if (*from == '\\') {
            to[-1] = '\n';
            from += from[1] == 'u' ? 5 : 1;
        }
    }
    *to = '\0';
    *json = from + 1;
    return text;
}

/* Returns the JSON that holds the trials. */
static char *ask(const kf_evolution *evolution, const char *trials[TRIALS]) {
    char *json;
    assert_ok(kf_evolution_ask(evolution, &json, &last_error));
    char *rest = strchr(json, '[');
    for (size_t i = 0; i < TRIALS; i++)
        trials[i] = next_text(&rest);
    return json;
}

static void run_elsewhere(const kf_evolution *evolution, const sample *data,
                          char *results[TRIALS]) {
    const char *trials[TRIALS];
    char *json = ask(evolution, trials);
    for (size_t i = TRIALS; i-- > 0;)
        assert_ok(
            kf_evolution_trial(trials[i], data->table, &THREE, NULL, &results[i], &last_error));
    kf_free(json);
}

static kf_status tell_results(kf_evolution *evolution, char *const results[TRIALS], size_t count) {
    return kf_evolution_tell(evolution, (const char *const *)results, count, &last_error);
}

static void free_results(char *results[TRIALS]) {
    for (size_t i = 0; i < TRIALS; i++)
        kf_free(results[i]);
}

static void both_methods_lower_the_error(void **state) {
    static const char *const METHODS[] = {"evolve_method=quick", "evolve_method=paper"};
    for (size_t m = 0; m < 2; m++) {
        kf_evolution *evolution = evolved(*state, METHODS[m], 15, 1);
        const kf_generation *history = evolution->population.history;
        assert_between(history[14].median, 0, 0.7 * history[0].median);
        kf_evolution_free(evolution);
    }
}

static void threads_and_other_engines_agree(void **state) {
    assert_same_and_free(evolved(*state, "", 3, 1), evolved(*state, "", 3, 5));
    kf_evolution *told = evolved(*state, "", 0, 1);
    for (int generation = 0; generation < 3; generation++) {
        char *results[TRIALS];
        run_elsewhere(told, *state, results);
        assert_ok(tell_results(told, results, TRIALS));
        free_results(results);
    }
    assert_same_and_free(told, evolved(*state, "", 3, 2));
}

static void results_out_of_turn_are_refused(void **state) {
    kf_evolution *evolution = evolved(*state, "", 0, 1);
    char *results[TRIALS], *swapped[TRIALS];
    run_elsewhere(evolution, *state, results);
    for (size_t i = 0; i < TRIALS; i++)
        swapped[i] = results[TRIALS - 1 - i];
    assert_fails(tell_results(evolution, swapped, TRIALS), KF_BAD_ARGUMENT,
                 "not the result of trial 0");
    assert_fails(tell_results(evolution, results, TRIALS - 1), KF_BAD_ARGUMENT, "9 trials are due");
    assert_ok(tell_results(evolution, results, TRIALS));
    assert_fails(tell_results(evolution, results, TRIALS), KF_BAD_ARGUMENT, "of this generation");
    free_results(results);
    assert_same_and_free(evolution, evolved(*state, "", 1, 1));
}

static void a_trial_refuses_other_batches(void **state) {
    const sample *data = *state;
    kf_evolution *evolution = evolved(data, "", 0, 1);
    const char *trials[TRIALS];
    char *json = ask(evolution, trials), *result;
    kf_replay four = {.size = sizeof four, .batches = 4};
    assert_fails(kf_evolution_trial(trials[0], data->table, &four, NULL, &result, &last_error),
                 KF_BAD_DATA, "other rows or other batches");
    assert_fails(kf_evolution_trial(SMALL, data->table, &THREE, NULL, &result, &last_error),
                 KF_BAD_ARGUMENT, "not a trial");
    kf_free(json);
    kf_evolution_free(evolution);
}

static void assert_will_not_resume(const sample *data, const char *more, const char *path,
                                   const char *reason) {
    kf_evolution *evolution = evolved(data, more, 0, 1);
    assert_fails(kf_evolution_resume(evolution, path, &last_error), KF_BAD_MODEL, reason);
    assert_int_equal(evolution->population.generations, 0);
    kf_evolution_free(evolution);
}

static void a_checkpoint_resumes_only_its_own_evolution(void **state) {
    sample *data = *state;
    const char *path = "test_evolve.checkpoint";
    kf_evolution *stopped = evolved(data, "", 2, 1), *resumed = evolved(data, "", 0, 1);
    assert_ok(kf_evolution_save(stopped, path, &last_error));
    kf_evolution_free(stopped);
    assert_ok(kf_evolution_resume(resumed, path, &last_error));
    assert_ok(kf_evolution_step(resumed, NULL, &last_error));
    assert_same_and_free(resumed, evolved(data, "", 3, 1));

    assert_will_not_resume(data, "seed=5", path, "other settings");
    assert_will_not_resume(data, "dual_decay=0", path, "other settings"); /* its default, pinned */
    double cell = data->noise[17];
    data->noise[17] += 1e-9;
    assert_will_not_resume(data, "", path, "other rows");
    data->noise[17] = cell;
    assert_int_equal(truncate(path, 100), 0);
    assert_will_not_resume(data, "", path, path);
    remove(path);
}

static void the_papers_children_lie_between_two_survivors(void **state) {
    kf_evolution *evolution = evolved(*state, "evolve_method=paper\nevolve_mutation=0", 1, 1);
    const kf_individual *all = evolution->population.individual;
    assert_true(all[0].error == evolution->population.history[0].best);
    assert_true(all[3].error == evolution->population.history[0].median);
    for (size_t mother = 0; mother < 4; mother++) {
        size_t fathers = 0;
        for (size_t father = 0; father < 4; father++) {
            bool fits = father != mother;
            for (size_t g = 0; g < evolution->genome.count; g++) {
                double gene = all[4 + mother].gene[g];
                fits = fits && (gene - all[mother].gene[g]) * (gene - all[father].gene[g]) <= 0;
            }
            fathers += fits;
        }
        assert_int_equal(fathers, 1);
    }
    kf_evolution_free(evolution);
}

static void hopeless_and_diverging_trials_lose(void **state) {
    kf_evolution *evolution = evolved(*state, "", 1, 1);
    evolution->population.bar = 0;
    assert_ok(kf_evolution_step(evolution, NULL, &last_error));
    assert_int_equal(evolution->population.history[1].stopped, 4);
    assert_true(isfinite(evolution->population.individual[3].error));
    kf_evolution_free(evolution);

    char *report = last_report(evolved(*state, "dual_output_bias_rate=100", 2, 1));
    assert_true(isnan(number_at(report, "history.best")));
    assert_near(number_at(report, "history.stopped"), 8, 0);
    kf_free(report);
}

static void every_learner_evolves_and_keeps_its_pins(void **state) {
    (void)state;
    sample *data = sample_new(120, 2, 1);
    char *report = last_report(evolved(data, QUICK_LEARNPP "evolve_fitness=log_loss", 1, 2));
    assert_contains(report, "learnpp_units=8");
    assert_contains(report, "learnpp_rate=");
    assert_contains(report, "log_loss");
    kf_free(report);
    report = last_report(evolved(data, QUICK_BOOST "learner=boost\nepochs=2", 1, 2));
    assert_contains(report, "fast_scale=");
    assert_between(number_at(report, "error"), 0, 0.5);
    kf_free(report);
    sample_free(data);
}

static void what_cannot_evolve_is_refused(void **state) {
    const sample *data = *state;
    kf_evolution *evolution;
    kf_replay tested = {.size = sizeof tested, .batches = 3, .test = data->table};
    assert_fails(try_starting(data, &tested, "", &evolution), KF_BAD_ARGUMENT, "test rows");
    assert_fails(try_starting(data, &THREE,
                              QUICK_LEARNPP
                              "learnpp_rate=1\nlearnpp_sample_share=1\nlearnpp_tolerance=0",
                              &evolution),
                 KF_BAD_ARGUMENT, "every gene is pinned");
    assert_null(evolution);

    sample *tiny = sample_new(6, 0, 1);
    evolution = evolved(tiny, "evolve_validation_share=0.01", 0, 1);
    assert_fails(kf_evolution_step(evolution, NULL, &last_error), KF_BAD_DATA, "too few rows");
    kf_evolution_free(evolution);
    sample_free(tiny);
}

static int make_rows(void **state) {
    *state = sample_new(240, 0, 1);
    return 0;
}

static int free_rows(void **state) {
    sample_free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_methods_lower_the_error),
        cmocka_unit_test(threads_and_other_engines_agree),
        cmocka_unit_test(results_out_of_turn_are_refused),
        cmocka_unit_test(a_trial_refuses_other_batches),
        cmocka_unit_test(a_checkpoint_resumes_only_its_own_evolution),
        cmocka_unit_test(the_papers_children_lie_between_two_survivors),
        cmocka_unit_test(hopeless_and_diverging_trials_lose),
        cmocka_unit_test(every_learner_evolves_and_keeps_its_pins),
        cmocka_unit_test(what_cannot_evolve_is_refused),
    };
    return cmocka_run_group_tests(tests, make_rows, free_rows);
}
