#include "show/transfers.h"

#include "show/quantity.h"

bool show_transfers(Screen screen, uint64_t bytes, bool is_cold, const Spread *times,
                    const char *card) {
    static const Column as_text[] = {{.name = "copy"},
                                     {.name = "host memory"},
                                     {.name = "time"},
                                     {.name = "rate"},
                                     {.name = ""}};
    static const Column as_data[] = {{.name = "copy"},
                                     {.name = "host_memory"},
                                     {.name = "bytes"},
                                     {.name = "seconds"},
                                     {.name = "seconds_low"},
                                     {.name = "seconds_high"},
                                     {.name = "bytes_per_second"},
                                     {.name = "estimated"}};
    bool is_text = screen_is_text(screen);
    Cell cells[TIMED_COPIES * COUNT_OF(as_data)], *cell = cells;
    double longest = 0;
    for (size_t i = 0; i < TIMED_COPIES; i++) longest = MAX(longest, times[i].median);
    for (size_t i = 0; i < TIMED_COPIES; i++) {
        double rate = (double)bytes / times[i].median;
        *cell++ = cell_text(timed_copies[i].direction);
        *cell++ = cell_text(timed_copies[i].host);
        if (is_text) {
            *cell++ = cell_text(arena_printf(screen.arena, "%s%s", card ? "~" : "",
                                             show_seconds(screen.arena, times[i].median)));
            *cell++ = cell_text(show_rate(screen.arena, rate, "B/s"));
            *cell++ = cell_text(show_bar(screen, times[i].median / longest));
        } else {
            *cell++ = cell_bytes(bytes);
            *cell++ = cell_real(times[i].median);
            *cell++ = cell_real(times[i].low);
            *cell++ = cell_real(times[i].high);
            *cell++ = cell_real(rate);
            *cell++ = cell_bool(card);
        }
    }
    ViewTable table = {.name = "transfers",
                       .columns = is_text ? as_text : as_data,
                       .column_count = is_text ? COUNT_OF(as_text) : COUNT_OF(as_data),
                       .row_count = TIMED_COPIES,
                       .cells = cells};
    if (!view_table(screen.view, &table, screen.error)) return false;
    const char *size = cell_string(screen.arena, cell_bytes(bytes));
    if (card)
        show_remark(screen, "Estimates for %s and an %s, on PCIe 5. A rate counts each byte once.",
                    size, card);
    else
        show_remark(
            screen,
            "Each is the median of %zu copies of %s, with a %s L2. A rate counts each byte once.",
            times->runs, size, is_cold ? "cold" : "warm");
    return true;
}
