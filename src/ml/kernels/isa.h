/* Picks among the compilations of a *.simd.c file, which the build makes for each instruction set.
 *
 * An algorithm keeps its kernels in its own folder, as a struct of function pointers:
 *   its header      ISA_DECLARE(tree_kernels, tree_kernels);
 *   its *.simd.c    const tree_kernels ISA_NAME(tree_kernels) = {...};
 *   its callers     const tree_kernels *kernels = ISA_PICK(tree_kernels);
 */
#ifndef ML_KERNELS_ISA_H
#define ML_KERNELS_ISA_H

typedef enum { ISA_BASE, ISA_AVX2, ISA_AVX512, ISA_COUNT } instruction_set;

/* The set that ml_choose_instruction_set chose or, before that, the processor's best. */
instruction_set isa_current();

#ifdef __x86_64__
#define ISA_DECLARE(type, name) extern const type name##_base, name##_avx2, name##_avx512
#define ISA_PICK(name) \
    (isa_current() == ISA_AVX512 ? &name##_avx512 : isa_current() == ISA_AVX2 ? &name##_avx2 : &name##_base)
#else
#define ISA_DECLARE(type, name) extern const type name##_base
#define ISA_PICK(name) (&name##_base)
#endif

/* The middle step expands ISA, which the build defines, before it is pasted. */
#define ISA_NAME(name) ISA_EXPAND(name, ISA)
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define ISA_PASTE(name, isa) name##_##isa

#endif
