#include "program/forecast.h"

#include <math.h>

#include "timing/profile.h"

// A kernel's launches whose numbers of threads have the same highest bit.
typedef struct LaunchFamily {
    struct {
        const Kernel *kernel;
        uint64_t size_class;
    } key;
    uint64_t members, next_estimated;
    Demand demand; // zero until the assembler has been asked
    double latest_seconds;
} LaunchFamily;

static LaunchFamily *family_of(LaunchForecasts *forecasts, const LaunchRequest *request) {
    double threads = (double)dim3_volume(request->grid) * (double)dim3_volume(request->block);
    LaunchFamily wanted = {.key = {request->kernel, ilogb(threads)}};
    LaunchFamily *family =
        table_find(&forecasts->families, (const char *)&wanted.key, sizeof wanted.key);
    if (family) return family;
    family = arena_copy(&forecasts->arena, &wanted, sizeof wanted);
    *table_place(&forecasts->families, (const char *)&family->key, sizeof family->key) = family;
    return family;
}

static double estimate_seconds(Runtime *runtime, LaunchRequest request, ForecastKind kind,
                               LaunchFamily *family) {
    const CardTable *card = known_cards[0].card;
    EstimateOptions options = {card, family->demand, .is_warm = true, .effort = 0.3};
    if (kind != FORECAST_CAREFUL) {
        options.effort = 0.03;
        options.demand = profile_guess_demand(request.kernel);
    }
    Arena arena = {0};
    Error ignored = {0}, warnings = {0};
    Estimate estimate = {0};
    request.warnings = &warnings;
    request.left_out = NULL;
    profile_estimate(runtime, &request, options, &estimate, &arena, &ignored);
    error_clear(&ignored);
    error_clear(&warnings);
    arena_free(&arena);
    if (kind == FORECAST_CAREFUL) family->demand = estimate.demand;
    double seconds = estimate.seconds - estimate.launch_seconds;
    if (kind == FORECAST_LIBRARY && seconds > 0)
        seconds =
            fmax(estimate.flops / estimate.peak_flops, estimate.dram_bytes / estimate.peak_bytes);
    return card->queued_launch_seconds + seconds;
}

static void put_key(Text *key, const LaunchRequest *request, ForecastKind kind) {
    uint64_t words[] = {(uintptr_t)request->kernel, request->shared_bytes, kind};
    text_append(key, (const char *)words, sizeof words);
    text_append(key, (const char *)&request->grid, sizeof request->grid);
    text_append(key, (const char *)&request->block, sizeof request->block);
    if (kind != FORECAST_ROUGH)
        text_append(key, request->params, request->kernel->function->param_bytes);
}

static double forecast_anew(LaunchForecasts *forecasts, const LaunchRequest *request,
                            ForecastKind kind, const Text *key) {
    enum { ALL_CAREFUL = 40, ALL_ROUGH = 8 };
    LaunchFamily *family = family_of(forecasts, request);
    if (++family->members < family->next_estimated) return family->latest_seconds;
    if (family->members >= (kind == FORECAST_CAREFUL ? ALL_CAREFUL : ALL_ROUGH))
        family->next_estimated = family->members + family->members / 2;
    family->latest_seconds = estimate_seconds(forecasts->runtime, *request, kind, family);
    const char *kept_key = arena_copy(&forecasts->arena, key->chars, key->length);
    *table_place(&forecasts->known, kept_key, key->length) =
        arena_copy(&forecasts->arena, &family->latest_seconds, sizeof(double));
    return family->latest_seconds;
}

double forecast_launch(LaunchForecasts *forecasts, const LaunchRequest *request,
                       ForecastKind kind) {
    Text key = {0};
    put_key(&key, request, kind);
    const double *known = table_find(&forecasts->known, key.chars, key.length);
    double seconds = known ? *known : forecast_anew(forecasts, request, kind, &key);
    text_free(&key);
    return seconds;
}

void forecast_free(LaunchForecasts *forecasts) {
    table_free(&forecasts->known);
    table_free(&forecasts->families);
    arena_free(&forecasts->arena);
}
