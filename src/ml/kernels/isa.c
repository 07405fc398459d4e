#include "ml/kernels/isa.h"

#include "ml/ml.h"

static const char *const names[] = {[ISA_BASE] = "base", [ISA_AVX2] = "avx2", [ISA_AVX512] = "avx512"};

/* ISA_COUNT until one is chosen. */
static instruction_set chosen_set = ISA_COUNT;

/* Asks for each feature that the Makefile's flags let the compiler use. */
static instruction_set best_supported()
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (has_avx2)
        return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#endif
    return ISA_BASE;
}

instruction_set isa_current()
{
    return chosen_set == ISA_COUNT ? best_supported() : chosen_set;
}

static instruction_set set_named(const char *name)
{
    instruction_set set = ISA_BASE;
    while (set < ISA_COUNT && strcmp(name, names[set]) != 0)
        set++;
    return set;
}

err_code ml_choose_instruction_set(const char *forced, const char **chosen, err_info *err)
{
    instruction_set best = best_supported();
    instruction_set wanted = forced ? set_named(forced) : best;
    if (wanted == ISA_COUNT)
        return err_unknown(err, "simd", "instruction set", forced, names, ISA_COUNT);
    if (wanted > best)
        return err_field(err, "simd", "This processor lacks %s. The best that it has is %s.", names[wanted],
                         names[best]);
    chosen_set = wanted;
    *chosen = names[wanted];
    return ERR_OK;
}
