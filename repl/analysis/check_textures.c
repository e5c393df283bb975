// A fetch that does not suit its texture, and one of a texel that the same launch has written.
#include "analysis/check.h"
#include "analysis/explain_texture.h"
#include "analysis/lanes.h"
#include "ptx/texture.h"

// A buffer that the launch may both write and fetch from.
typedef struct Watched {
    DeviceAddress start;
    uint8_t *written; // a bit for each byte; NULL until it is needed
} Watched;

typedef struct TextureCheck {
    Check check;
    VEC(Watched) watched;
} TextureCheck;

static bool gives_floats(const Texture *texture) {
    return texture->layout.format.kind == TEXEL_FLOAT || texture->sampler.reads_normalized;
}

static const Texture *texture_of(const DiagnosticContext *diagnostics, const Finding *finding) {
    return launch_find_texture(diagnostics->launch, finding->cause);
}

static void note_lines(const DiagnosticContext *diagnostics, const PtxInstruction *instruction,
                       Error *warning) {
    describe_line(warning, diagnostics, instruction);
    describe_context_line(warning, context_call_line(diagnostics, instruction));
}

static void explain_class(const DiagnosticContext *diagnostics, const Finding *finding,
                          Error *warning) {
    const Texture *texture = texture_of(diagnostics, finding);
    TexelsWords words = texels_describe(&texture->layout);
    error_set(warning, "wrong kind of texture fetch in %s", diagnostics->title);
    note_lines(diagnostics, finding->first.instruction, warning);
    error_note(warning, "The texture of %s is %s, so this fetch gives only zeros. Use tex%s.",
               texture_name(diagnostics, texture), words.description, words.suffix);
}

static void explain_type(const DiagnosticContext *diagnostics, const Finding *finding,
                         Error *warning) {
    const Texture *texture = texture_of(diagnostics, finding);
    TexelFormat format = texture->layout.format;
    bool is_float = gives_floats(texture);
    error_set(warning, "wrong type of texture fetch in %s", diagnostics->title);
    note_lines(diagnostics, finding->first.instruction, warning);
    error_note(warning, "The texture of %s gives %s, and this takes their bits for %s.",
               texture_name(diagnostics, texture), is_float ? "floats" : "integers",
               is_float ? "integers" : "floats");
    if (is_float)
        error_note(warning, "Fetch a float type, as in `tex2D<float>`.");
    else if (format.channel_bytes == 4)
        error_note(warning, "Fetch an integer type, or give the texture a format of floats.");
    else
        error_note(warning, "Fetch the texels' own type. For floats from 0 to 1, make the texture "
                            "with cudaReadModeNormalizedFloat, or `as_float` at the prompt.");
}

static void explain_stale(const DiagnosticContext *diagnostics, const Finding *finding,
                          Error *warning) {
    const PtxInstruction *fetch = finding->first.instruction;
    MemoryObject subject = finding_subject(diagnostics, finding);
    error_set(warning, "texture fetch of what the same launch wrote in %s", diagnostics->title);
    note_lines(diagnostics, fetch, warning);
    Text text = {0};
    finding_put_thread(&text, diagnostics, &finding->first);
    text_puts(&text, " fetched ");
    object_put_element(&text, &subject, (int64_t)finding->offset, finding->size);
    error_note(warning, "%s, which this launch had written", text.chars);
    text_free(&text);
    error_note(warning, "The texture cache does not see a launch's own writes, so a GPU may give "
                        "the old value. Write to another buffer, or fetch in the next launch.");
}

static ThreadAccess first_of(const EventBlock *block, const TextureEvent *event) {
    unsigned warp = 0;
    while (!event->threads.masks[warp]) warp++;
    uint32_t lane = __builtin_ctz(event->threads.masks[warp]);
    uint32_t thread = (event->threads.first_warp + warp) * WARP_LANES + lane;
    return (ThreadAccess){event->instruction, block->rank, thread, MEMORY_LOAD};
}

static void see_fetch(Observer *observer, EventBlock *block, const TextureEvent *event) {
    (void)observer;
    bool is_served = texels_serve(&event->texture->layout, event->wanted);
    bool wants_floats = event->instruction->types[0] == PTX_F32;
    if (is_served && wants_floats == gives_floats(event->texture)) return;
    check_add_to_block(block, &(Finding){.explain = is_served ? explain_type : explain_class,
                                         .kind = FINDING_TEXTURE,
                                         .first = first_of(block, event),
                                         .cause = event->texture->handle});
}

static Watched *find_watched(TextureCheck *check, DeviceAddress start) {
    VEC_EACH (watched, &check->watched) {
        if (watched->start == start) return watched;
    }
    return NULL;
}

static bool any_is_written(const Watched *watched, uint64_t offset, uint32_t size) {
    for (uint64_t at = offset; at < offset + size; at++)
        if (watched->written[at / 8] >> at % 8 & 1) return true;
    return false;
}

static void see_access(Observer *observer, EventBlock *block, const AccessEvent *access) {
    TextureCheck *check = (TextureCheck *)observer;
    const Inspection *inspection = check->check.inspection;
    bool is_fetch = ptx_reads_texture(access->instruction);
    Watched *watched = find_watched(check, access->region->start);
    if (!watched || (access->op == MEMORY_LOAD && !is_fetch)) return;
    if (inspection->launch->is_screened) {
        if (is_fetch) launch_doubt(inspection->launch, DOUBT_OTHER);
        return;
    }
    if (!watched->written) watched->written = mem_alloc(access->region->size / 8 + 1);
    AccessLanes lanes;
    lanes_of_access(&lanes, access, inspection->indices);
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint64_t offset = lanes.offsets[i];
        if (!is_fetch) {
            for (uint64_t at = offset; at < offset + access->size; at++)
                watched->written[at / 8] |= 1 << at % 8;
        } else if (any_is_written(watched, offset, access->size)) {
            ThreadAccess reader = {access->instruction, block->rank, lanes.threads[i], MEMORY_LOAD};
            check_add_to_block(block, &(Finding){.explain = explain_stale,
                                                 .kind = FINDING_STALE_TEXEL,
                                                 .first = reader,
                                                 .cause = finding_cause_in(access->region),
                                                 .region = *access->region,
                                                 .offset = offset,
                                                 .size = access->size});
            return;
        }
    }
}

static void close_check(Check *base) {
    TextureCheck *check = (TextureCheck *)base;
    VEC_EACH (watched, &check->watched) free(watched->written);
    VEC_FREE(&check->watched);
}

static void watch_if_writable(TextureCheck *check, const Inspection *inspection,
                              const Texture *texture) {
    const Launch *launch = inspection->launch;
    if (texture_is_surface(texture->handle)) return;
    DeviceAddress start = texture->allocation;
    for (size_t i = 0; i < launch->writable_count; i++)
        if (launch->writable[i] == start && !find_watched(check, start))
            VEC_PUSH(&check->watched, (Watched){.start = start});
}

Check *check_textures(const Inspection *inspection) {
    const Launch *launch = inspection->launch;
    if (!launch->texture_count || inspection->depth != CHECK_COMPILED) return NULL;
    TextureCheck *check = mem_alloc(sizeof *check);
    check->check.observer = (Observer){.block_end = check_end_plain_block, .texture = see_fetch};
    check->check.close = close_check;
    for (size_t i = 0; i < launch->texture_count; i++)
        watch_if_writable(check, inspection, &launch->textures[i]);
    if (!check->watched.count) return &check->check;
    check->check.observer.spaces = 1u << SPACE_GLOBAL;
    check->check.observer.serial = !launch->is_screened;
    check->check.observer.access = see_access;
    return &check->check;
}
