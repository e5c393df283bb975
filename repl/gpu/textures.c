#include "gpu/textures.h"

#include <string.h>

void card_textures_close(CardTextures *textures) {
    VEC_EACH (array, &textures->arrays) free(*array);
    VEC_FREE(&textures->arrays);
    VEC_FREE(&textures->slots);
}

static CardTexture *find(const CardTextures *textures, uint64_t handle) {
    if (textures->generation != textures->memory->link->generation) return NULL;
    if (texture_slot(handle) >= textures->slots.count) return NULL;
    CardTexture *known = &textures->slots.items[texture_slot(handle)];
    return known->entry.handle == handle ? known : NULL;
}

bool card_textures_are_ready(const CardTextures *textures, const Launch *launch) {
    for (size_t i = 0; i < launch->texture_count; i++)
        if (!find(textures, launch->textures[i].handle)) return false;
    return true;
}

// For a command that makes something, and gives the driver's handle for it.
static Outcome create(Link *link, WorkerCommand command, const void *in, size_t size,
                      uint64_t *handle, Error *error) {
    CommandBatch batch = {0};
    batch_tell(&batch, command, in, size);
    Outcome outcome = link_finish(link, &batch, error);
    *handle = batch_last(&batch)->command.to;
    batch_free(&batch);
    return outcome;
}

static Outcome find_array(CardTextures *textures, const TexelLayout *layout, CardArray **array,
                          Error *error) {
    VEC_EACH (known, &textures->arrays) {
        if (memcmp(&(*known)->layout, layout, sizeof *layout) != 0) continue;
        *array = *known;
        return OUTCOME_DONE;
    }
    uint64_t handle;
    Outcome outcome = create(textures->memory->link, (WorkerCommand){.kind = COMMAND_ARRAY}, layout,
                             sizeof *layout, &handle, error);
    if (outcome) return outcome;
    *array = mem_alloc(sizeof **array);
    **array = (CardArray){*layout, .handle = handle};
    VEC_PUSH(&textures->arrays, *array);
    return OUTCOME_DONE;
}

static void add_array_command(CommandBatch *batch, WorkerCommandKind kind, const CardArray *array) {
    batch_tell(batch, (WorkerCommand){kind, .value = array->handle}, &array->layout,
               sizeof array->layout);
}

static void drop_if_unused(CardTextures *textures, CardArray *array, CommandBatch *batch) {
    if (!array || array->users) return;
    add_array_command(batch, COMMAND_DROP_ARRAY, array);
    CardArray **place = textures->arrays.items;
    while (*place != array) place++;
    VEC_REMOVE(&textures->arrays, place);
    free(array);
}

static void add_entry(const Link *link, uint64_t handle, const TextureEntry *entry,
                      CommandBatch *batch) {
    DeviceAddress table = CONTROL_AT(link->hello.range, textures);
    WorkerCommand upload = {COMMAND_UPLOAD, .to = table + texture_slot(handle) * sizeof *entry};
    batch_tell(batch, upload, entry, sizeof *entry);
}

static TextureEntry make_entry(const Texture *texture) {
    const TexelLayout *layout = &texture->layout;
    TextureEntry entry = {
        .handle = texture->handle,
        .extents = {texels_row_bytes(layout), MAX(layout->height, 1), MAX(layout->depth, 1)},
        .address = layout->address};
    for (unsigned dimensions = 1; dimensions <= 3; dimensions++) {
        for (int has_layer = 0; has_layer < 2; has_layer++)
            if (texels_serve_surface(layout, dimensions, has_layer))
                entry.shapes |= surface_shape_bit(dimensions, has_layer);
    }
    return entry;
}

static Outcome make_objects(Link *link, Texture texture, CardTexture *made, Error *error) {
    TextureEntry *entry = &made->entry;
    WorkerCommand command = {COMMAND_TEXTURE, .value = made->array ? made->array->handle : 0};
    Outcome outcome = create(link, command, &texture, sizeof texture, &entry->card_handle, error);
    entry->linear_handle = entry->card_handle;
    if (outcome || !(texture.layout.flags & ARRAY_ALSO_LINEAR)) return outcome;
    texture.layout.memory = TEXELS_LINEAR;
    return create(link, command, &texture, sizeof texture, &entry->linear_handle, error);
}

static Outcome make(CardTextures *textures, const Texture *texture, Error *error) {
    Link *link = textures->memory->link;
    CardTexture made = {.entry = make_entry(texture)};
    Outcome outcome = OUTCOME_DONE;
    if (texels_are_in_array(&texture->layout))
        outcome = find_array(textures, &texture->layout, &made.array, error);
    if (!outcome) outcome = make_objects(link, *texture, &made, error);
    CommandBatch batch = {0};
    if (outcome) {
        if (textures->generation == link->generation) drop_if_unused(textures, made.array, &batch);
        link_insist(link, &batch);
        return outcome;
    }
    uint32_t slot = texture_slot(texture->handle);
    while (textures->slots.count <= slot) VEC_PUSH(&textures->slots, (CardTexture){0});
    textures->slots.items[slot] = made;
    if (made.array) made.array->users++;
    add_entry(link, texture->handle, &made.entry, &batch);
    link_insist(link, &batch);
    if (textures->generation == link->generation) return OUTCOME_DONE;
    error_set(error, "the GPU's worker was lost while it made a texture object");
    return OUTCOME_LOST;
}

Outcome card_textures_make(CardTextures *textures, const Launch *launch, Error *error) {
    if (textures->generation != textures->memory->link->generation) card_textures_close(textures);
    textures->generation = textures->memory->link->generation;
    for (size_t i = 0; i < launch->texture_count; i++) {
        if (find(textures, launch->textures[i].handle)) continue;
        Outcome outcome = make(textures, &launch->textures[i], error);
        if (outcome) return outcome;
    }
    return OUTCOME_DONE;
}

void card_textures_drop(CardTextures *textures, uint64_t handle) {
    CardTexture *known = find(textures, handle);
    if (!known) return;
    Link *link = textures->memory->link;
    CommandBatch batch = {0};
    add_entry(link, handle, &(TextureEntry){0}, &batch);
    batch_add(&batch, (WorkerCommand){COMMAND_DROP_TEXTURE, .id = texture_is_surface(handle),
                                      .value = known->entry.card_handle});
    if (known->entry.linear_handle != known->entry.card_handle)
        batch_add(&batch,
                  (WorkerCommand){COMMAND_DROP_TEXTURE, .value = known->entry.linear_handle});
    if (known->array) known->array->users--;
    drop_if_unused(textures, known->array, &batch);
    *known = (CardTexture){0};
    link_insist(link, &batch);
}

// Takes the array to be the same as its allocation from now on. False if it already was.
static bool note_copy(const CardTextures *textures, CardArray *array) {
    const WriteHistory *history = &memory_find(textures->memory, array->layout.address)->history;
    const uint64_t state[] = {history->serial, history->now, textures->doubts};
    if (memcmp(array->copied, state, sizeof state) == 0) return false;
    memcpy(array->copied, state, sizeof state);
    return true;
}

void card_textures_add_write_backs(CardTextures *textures, CommandBatch *batch) {
    VEC_EACH (array, &textures->arrays) {
        if (!(*array)->is_ahead) continue;
        add_array_command(batch, COMMAND_FROM_ARRAY, *array);
        note_copy(textures, *array);
        (*array)->is_ahead = false;
    }
}

static bool may_write(const Launch *launch, const Texture *texture) {
    if (!texture_is_surface(texture->handle)) return false;
    for (size_t i = 0; i < launch->writable_count; i++)
        if (launch->writable[i] == texture->allocation) return true;
    return false;
}

void card_textures_add_updates(CardTextures *textures, const Launch *launch, CommandBatch *batch) {
    for (size_t i = 0; i < launch->texture_count; i++) {
        CardArray *array = find(textures, launch->textures[i].handle)->array;
        if (!array || array->is_ahead || !note_copy(textures, array)) continue;
        // Two arrays may share an allocation, as a mipmap and one of its levels do.
        card_textures_add_write_backs(textures, batch);
        add_array_command(batch, COMMAND_TO_ARRAY, array);
    }
    if (launch->writes_anywhere) textures->doubts++;
}

void card_textures_expect_writes(CardTextures *textures, const Launch *launch) {
    for (size_t i = 0; i < launch->texture_count; i++) {
        const Texture *texture = &launch->textures[i];
        if (may_write(launch, texture)) find(textures, texture->handle)->array->is_ahead = true;
    }
}

void card_textures_doubt(CardTextures *textures) {
    VEC_EACH (array, &textures->arrays) (*array)->is_ahead = false;
    textures->doubts++;
}
