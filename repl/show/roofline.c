#include "show/roofline.h"

#include <math.h>

#include "show/quantity.h"

enum { MOST_LIMITS = 6, NAME_COLUMNS = 19, SHARE_COLUMNS = 5, BAR_COLUMNS = 10 };
enum { LIMITS_COLUMNS = NAME_COLUMNS + SHARE_COLUMNS + BAR_COLUMNS + 3 };
enum { AXIS_COLUMNS = 6, PLOT_COLUMNS = 30, PLOT_ROWS = 5 };

// The plot spans these powers of ten: of operations for each byte, and of operations a second.
static const double least_intensity = -2, most_intensity = 3, least_rate = 10, most_rate = 14;

const char *roofline_limit_name(Bound bound) {
    static const char *const names[BOUNDS] = {
        [BOUND_DRAM] = "DRAM",
        [BOUND_L2] = "L2 cache",
        [BOUND_L1] = "L1 cache",
        [BOUND_SHARED] = "shared memory",
        [BOUND_CONSTANT] = "constant memory",
        [BOUND_ATOMICS] = "contended updates",
        [BOUND_ISSUE] = "instruction issue",
        [BOUND_FLOAT] = "float arithmetic",
        [BOUND_INTEGER] = "integers and logic",
        [BOUND_DOUBLE] = "double arithmetic",
        [BOUND_SPECIAL] = "special functions",
        [BOUND_TENSOR] = "tensor cores",
        [BOUND_BARRIERS] = "barriers",
        [BOUND_SERVICES] = "printf and malloc",
        [BOUND_BLOCKS] = "starting blocks",
        [BOUND_LATENCY] = "waiting for memory",
        [BOUND_DEPENDENCIES] = "waiting for results",
        [BOUND_LAUNCH] = "the launch itself",
    };
    return names[bound];
}

// Where the time was measured, what is busy is so for a share of that.
double roofline_share(const LaunchProfile *profile, Bound bound) {
    const Estimate *estimate = &profile->estimate;
    bool is_wait = bound == BOUND_LATENCY || bound == BOUND_DEPENDENCIES;
    return fmin(1, estimate->shares[bound] * (is_wait ? 1 : estimate->seconds / profile->seconds));
}

size_t roofline_rank_limits(const LaunchProfile *profile, Bound *limits) {
    const double least_share = 0.02;
    size_t count = 0;
    for (Bound bound = 0; bound < BOUNDS; bound++) {
        double share = roofline_share(profile, bound);
        if (share < least_share && bound != profile->estimate.bound) continue;
        size_t at = count++;
        for (; at && roofline_share(profile, limits[at - 1]) < share; at--)
            limits[at] = limits[at - 1];
        limits[at] = bound;
    }
    return count;
}

static size_t draw_limits(const LaunchProfile *profile, Drawing *drawing) {
    Bound limits[BOUNDS];
    size_t count = roofline_rank_limits(profile, limits);
    count = MIN(count, MOST_LIMITS);
    drawing_text(drawing, 0, 0, STYLE_DIM, "estimated share of the time");
    for (size_t i = 0; i < count; i++) {
        double share = roofline_share(profile, limits[i]), row = (double)i + 1;
        bool is_bound = limits[i] == profile->estimate.bound;
        Style style = is_bound ? STYLE_BOLD : STYLE_PLAIN;
        drawing_text(drawing, row, 0, style, roofline_limit_name(limits[i]));
        drawing_text(drawing, row, NAME_COLUMNS, style,
                     drawing_format(drawing, "%4.0f%%", 100 * share));
        double width = share * BAR_COLUMNS;
        drawing_add(drawing, (DrawingMark){MARK_PATCH, row, NAME_COLUMNS + SHARE_COLUMNS + 1,
                                           drawing->is_picture ? width : fmax(1, round(width)), 1,
                                           STYLE_SERIES + is_bound, .text = ""});
    }
    return count + 1;
}

typedef struct Plot {
    Drawing *drawing;
    DrawingPlace corner; // top left
    double top;          // the power of ten of its first row
} Plot;

static double between(double value, double least, double most) {
    return fmin(1, fmax(0, (value - least) / (most - least)));
}

static DrawingPlace place_of(const Plot *plot, double intensity, double rate) {
    double up = between(log10(rate), plot->top - (most_rate - least_rate), plot->top);
    double across = between(log10(intensity), least_intensity, most_intensity);
    return (DrawingPlace){plot->corner.row + (1 - up) * (PLOT_ROWS - 1),
                          plot->corner.column + across * PLOT_COLUMNS};
}

static void draw_roof(const Plot *plot, const Estimate *estimate) {
    double ridge = estimate->peak_flops / estimate->peak_bytes, first = pow(10, least_intensity);
    DrawingPlace foot = place_of(plot, first, first * estimate->peak_bytes);
    DrawingPlace top = place_of(plot, ridge, estimate->peak_flops);
    DrawingPlace end = {top.row, plot->corner.column + PLOT_COLUMNS};
    if (plot->drawing->is_picture) {
        drawing_add(plot->drawing, (DrawingMark){MARK_LINE, foot.row, foot.column, .end = top});
        drawing_add(plot->drawing, (DrawingMark){MARK_LINE, top.row, top.column, .end = end});
        return;
    }
    // A row of text has three heights.
    for (int column = 0; column <= PLOT_COLUMNS; column++) {
        double intensity =
            pow(10, least_intensity + (most_intensity - least_intensity) * column / PLOT_COLUMNS);
        DrawingPlace at =
            place_of(plot, intensity, fmin(estimate->peak_flops, intensity * estimate->peak_bytes));
        double below = at.row - round(at.row);
        const char *mark = below < -0.17 ? "'" : "-";
        if (below > 0.17) mark = ".";
        drawing_text(plot->drawing, round(at.row), at.column, STYLE_PLAIN,
                     intensity < ridge ? mark : "-");
    }
}

static void draw_label(Drawing *drawing, DrawingPlace place, MarkAlign align, const char *text) {
    drawing_add(drawing, (DrawingMark){MARK_TEXT, place.row, place.column, .style = STYLE_DIM,
                                       .text = text, .align = align});
}

static void draw_axes(const Plot *plot) {
    static const char *const rates[] = {"10G", "100G", "1T", "10T", "100T", "1P"};
    static const char *const intensities[] = {"0.01", "0.1", "1", "10", "100", "1000"};
    DrawingPlace corner = plot->corner;
    for (int row = 0; row < PLOT_ROWS; row++)
        draw_label(plot->drawing, (DrawingPlace){corner.row + row, corner.column - 2}, ALIGN_LAST,
                   rates[(int)(plot->top - least_rate) - row]);
    for (size_t i = 0; i < COUNT_OF(intensities); i++) {
        double column =
            corner.column + (double)i * PLOT_COLUMNS / (most_intensity - least_intensity);
        draw_label(plot->drawing, (DrawingPlace){corner.row + PLOT_ROWS, column}, ALIGN_MIDDLE,
                   intensities[i]);
    }
}

static void draw_roofline(const LaunchProfile *profile, Drawing *drawing, DrawingPlace corner) {
    const Estimate *estimate = &profile->estimate;
    bool is_higher = estimate->peak_flops > 2 * pow(10, most_rate);
    Plot plot = {drawing, {corner.row + 1, corner.column + AXIS_COLUMNS}, most_rate + is_higher};
    draw_label(drawing, corner, ALIGN_FIRST, "roofline: FLOP/s by FLOP a DRAM byte");
    draw_axes(&plot);
    draw_roof(&plot, estimate);
    DrawingPlace at = place_of(&plot, estimate->flops / fmax(estimate->dram_bytes, 1),
                               estimate->flops / profile->seconds);
    if (drawing->is_picture)
        drawing_add(drawing, (DrawingMark){MARK_DISC, at.row, at.column, .height = 0.5,
                                           .style = STYLE_SERIES, .text = ""});
    else
        drawing_text(drawing, round(at.row), round(at.column), STYLE_BOLD, "@");
}

static void draw_caption(const LaunchProfile *profile, Drawing *drawing) {
    const Estimate *estimate = &profile->estimate;
    if (!estimate->flops) {
        drawing_caption(
            drawing, CAPTION_PROSE, STYLE_DIM,
            "It has no place on a roofline, since it does no floating-point arithmetic.");
        return;
    }
    double intensity = estimate->flops / fmax(estimate->dram_bytes, 1);
    double roof = fmin(estimate->peak_flops, intensity * estimate->peak_bytes);
    const char *traffic = "with no use of DRAM";
    if (estimate->dram_bytes >= 1)
        traffic = drawing_format(
            drawing, intensity < 100 ? "at %.2g FLOP a byte" : "at %.0f FLOP a byte", intensity);
    drawing_caption(
        drawing, CAPTION_PROSE, STYLE_DIM,
        drawing_format(drawing, "%s is about %s %s, where the roof is %s.",
                       drawing->is_picture ? "The dot" : "@",
                       show_rate(&drawing->arena, estimate->flops / profile->seconds, "FLOP/s"),
                       traffic, show_rate(&drawing->arena, roof, "FLOP/s")));
}

static void draw(const void *subject, Drawing *drawing) {
    const LaunchProfile *profile = subject;
    if (drawing->is_picture)
        drawing_caption(drawing, CAPTION_CODE_TITLE, STYLE_BOLD,
                        drawing_format(drawing, "%s on an %s", profile->title, profile->card));
    size_t rows = draw_limits(profile, drawing);
    DrawingPlace corner = {0, LIMITS_COLUMNS};
    if (drawing->room < LIMITS_COLUMNS + AXIS_COLUMNS + PLOT_COLUMNS + 3)
        corner = (DrawingPlace){(double)rows + 1, 0};
    if (profile->estimate.flops) draw_roofline(profile, drawing, corner);
    draw_caption(profile, drawing);
}

Figure roofline_figure(const LaunchProfile *profile) {
    return (Figure){draw, profile};
}
