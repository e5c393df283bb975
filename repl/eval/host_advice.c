#include "eval/host_advice.h"

#include <ctype.h>
#include <strings.h>

#include "base/suggest.h"
#include "eval/host_functions.h"

// The name of CUDA's that was probably meant, or NULL. cudaMemcpy2D is no slip for cudaMemcpy.
static const char *find_meant(const char *name) {
    enum { FARTHEST = 2 };
    static const char *const constants[] = {"cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost",
                                            "cudaMemcpyDeviceToDevice", "cudaSuccess",
                                            "cudaError_t"};
    if (strncasecmp(name, "cuda", strlen("cuda")) != 0) return NULL;
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; host_function_at(i); i++)
        suggest_offer(&suggestion, host_function_at(i)->name);
    for (size_t i = 0; i < COUNT_OF(constants); i++) suggest_offer(&suggestion, constants[i]);
    if (!suggestion.best || suggestion.distance > FARTHEST) return NULL;
    return text_starts_with(name, suggestion.best) ? NULL : suggestion.best;
}

bool host_advice_applies(const char *name) {
    if (host_function_find(name) || find_meant(name)) return true;
    if (text_starts_with(name, "cuda")) return isupper((unsigned char)name[strlen("cuda")]);
    if (text_starts_with(name, "std::")) name += strlen("std::");
    return word_matches(name, "cublas* curandCreate* curandGenerat* thrust::* chrono::* vector "
                              "string cout cerr cin endl ifstream ofstream sort fill iota FILE "
                              "fopen fclose fread fwrite scanf fscanf sprintf snprintf realloc "
                              "getchar gettimeofday timeval checkCudaErrors");
}

// What a statement of the prompt's does in its place, or NULL.
static const char *stand_in_for(const char *name) {
    static const struct {
        const char *names, *note;
    } stand_ins[] = {
        {"cudaEvent* gettimeofday clock timeval std::chrono::* chrono::*",
         "At the prompt, `bench KERNEL<<<grid, block>>>(...)` times a launch."},
        {"cudaOccupancy* cudaFunc*", "At the prompt, `info KERNEL` describes a kernel."},
        {"cudaGetDevice* cudaDeviceProp cudaDeviceGet* cudaMemGetInfo",
         "At the prompt, `device` describes the device."},
        {"cudaArray* cudaMallocArray cudaMalloc3DArray cudaBindTexture* cudaCreateChannelDesc "
         "cudaChannel* cudaResource* cudaTexture* "
         "cudaCreateTextureObject cudaCreateSurfaceObject",
         "At the prompt, `texture(a)` and `surface(a)` make objects: see `help texture`."},
        {"std::cout cout std::cerr cerr", "At the prompt there is printf."},
        {"std::vector vector", "At the prompt there are arrays, malloc and new."},
        {"checkCudaErrors", "At the prompt, a call that fails says so by itself."},
    };
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (word_matches(name, stand_ins[i].names)) return stand_ins[i].note;
    return NULL;
}

bool host_advice_give(const char *name, Span span, Error *error) {
    const HostFunction *function = host_function_find(name);
    if (function) {
        error_at(error, span, "`%s` is a function, so it needs brackets", name);
        error_note(error, "The form is %s(%s).", function->name, function->parameters);
        return false;
    }
    const char *stand_in = stand_in_for(name);
    const char *meant = stand_in ? NULL : find_meant(name);
    if (meant) {
        error_raise(error, ERROR_UNKNOWN_NAME, span, "CUDA has nothing named `%s`", name);
        error_note(error, "Did you mean `%s`?", meant);
        return false;
    }
    error_at(error, span, "`%s` is beyond the host code that the prompt runs", name);
    error_note(error, "Put it in an `int main() { ... }`, which `main()` then builds and runs.");
    error_note(error, "%s", stand_in ? stand_in : "`help call` lists what works at the prompt.");
    return false;
}
