// The fixed words of PTX: opcodes, types and special registers. Each list yields its enum and its
// names.
#pragma once

// X(enum suffix, the text before the first dot)
// clang-format off
#define PTX_OPCODES(X) \
    X(ABS, abs) X(ACTIVEMASK, activemask) X(ADD, add) X(ADDC, addc) X(ALLOCA, alloca) X(AND, and) \
    X(APPLYPRIORITY, applypriority) X(ATOM, atom) X(BAR, bar) X(BARRIER, barrier) X(BFE, bfe) \
    X(BFI, bfi) X(BFIND, bfind) X(BMSK, bmsk) X(BRA, bra) X(BREV, brev) X(BRKPT, brkpt) \
    X(BRX, brx) X(CALL, call) X(CLZ, clz) X(CNOT, cnot) X(COPYSIGN, copysign) X(COS, cos) \
    X(CP, cp) X(CREATEPOLICY, createpolicy) X(CVT, cvt) X(CVTA, cvta) X(DISCARD, discard) \
    X(DIV, div) X(DP2A, dp2a) X(DP4A, dp4a) X(ELECT, elect) X(EX2, ex2) X(EXIT, exit) \
    X(FENCE, fence) X(FMA, fma) X(FNS, fns) X(GETCTARANK, getctarank) \
    X(GRIDDEPCONTROL, griddepcontrol) X(ISSPACEP, isspacep) X(ISTYPEP, istypep) X(LD, ld) \
    X(LDMATRIX, ldmatrix) X(LDU, ldu) X(LG2, lg2) X(LOP3, lop3) X(MAD, mad) X(MAD24, mad24) \
    X(MADC, madc) X(MAPA, mapa) X(MATCH, match) X(MAX, max) X(MBARRIER, mbarrier) \
    X(MEMBAR, membar) X(MIN, min) X(MMA, mma) X(MOV, mov) X(MOVMATRIX, movmatrix) X(MUL, mul) \
    X(MUL24, mul24) X(MULTIMEM, multimem) X(NANOSLEEP, nanosleep) X(NEG, neg) X(NOT, not) \
    X(OR, or) X(PMEVENT, pmevent) X(POPC, popc) X(PREFETCH, prefetch) X(PREFETCHU, prefetchu) \
    X(PRMT, prmt) X(RCP, rcp) X(RED, red) X(REDUX, redux) X(REM, rem) X(RET, ret) \
    X(RSQRT, rsqrt) X(SAD, sad) X(SELP, selp) X(SET, set) X(SETMAXNREG, setmaxnreg) \
    X(SETP, setp) X(SHF, shf) X(SHFL, shfl) X(SHL, shl) X(SHR, shr) X(SIN, sin) X(SLCT, slct) \
    X(SQRT, sqrt) X(ST, st) X(STACKRESTORE, stackrestore) X(STACKSAVE, stacksave) \
    X(STMATRIX, stmatrix) X(SUB, sub) X(SUBC, subc) X(SULD, suld) X(SUQ, suq) X(SURED, sured) \
    X(SUST, sust) X(SZEXT, szext) X(TANH, tanh) X(TENSORMAP, tensormap) X(TESTP, testp) \
    X(TEX, tex) X(TLD4, tld4) X(TRAP, trap) X(TXQ, txq) X(VABSDIFF, vabsdiff) \
    X(VABSDIFF2, vabsdiff2) X(VABSDIFF4, vabsdiff4) X(VADD, vadd) X(VADD2, vadd2) \
    X(VADD4, vadd4) X(VAVRG2, vavrg2) X(VAVRG4, vavrg4) X(VMAD, vmad) X(VMAX, vmax) \
    X(VMAX2, vmax2) X(VMAX4, vmax4) X(VMIN, vmin) X(VMIN2, vmin2) X(VMIN4, vmin4) X(VOTE, vote) \
    X(VSET, vset) X(VSET2, vset2) X(VSET4, vset4) X(VSHL, vshl) X(VSHR, vshr) X(VSUB, vsub) \
    X(VSUB2, vsub2) X(VSUB4, vsub4) X(WGMMA, wgmma) X(WMMA, wmma) X(XOR, xor)

// X(enum suffix, text, bits, class). Class: (p)redicate, (b)its, (u)nsigned, (s)igned, (f)loating.
#define PTX_TYPES(X) \
    X(PRED, pred, 1, 'p') X(B1, b1, 1, 'b') X(B8, b8, 8, 'b') X(B16, b16, 16, 'b') \
    X(B32, b32, 32, 'b') X(B64, b64, 64, 'b') X(B128, b128, 128, 'b') X(U2, u2, 2, 'u') \
    X(U4, u4, 4, 'u') X(U8, u8, 8, 'u') X(U16, u16, 16, 'u') X(U32, u32, 32, 'u') \
    X(U64, u64, 64, 'u') X(U16X2, u16x2, 32, 'u') X(S2, s2, 2, 's') X(S4, s4, 4, 's') \
    X(S8, s8, 8, 's') X(S16, s16, 16, 's') X(S32, s32, 32, 's') X(S64, s64, 64, 's') \
    X(S16X2, s16x2, 32, 's') X(F16, f16, 16, 'f') X(F16X2, f16x2, 32, 'f') \
    X(BF16, bf16, 16, 'f') X(BF16X2, bf16x2, 32, 'f') X(TF32, tf32, 32, 'f') \
    X(F32, f32, 32, 'f') X(F64, f64, 64, 'f') X(E4M3, e4m3, 8, 'f') X(E5M2, e5m2, 8, 'f') \
    X(E4M3X2, e4m3x2, 16, 'f') X(E5M2X2, e5m2x2, 16, 'f') X(F32X2, f32x2, 64, 'f')

// X(enum suffix, the text after the %). The x, y and z of one register are adjacent.
#define PTX_SPECIALS(X) \
    X(TID_X, "tid.x") X(TID_Y, "tid.y") X(TID_Z, "tid.z") \
    X(NTID_X, "ntid.x") X(NTID_Y, "ntid.y") X(NTID_Z, "ntid.z") \
    X(CTAID_X, "ctaid.x") X(CTAID_Y, "ctaid.y") X(CTAID_Z, "ctaid.z") \
    X(NCTAID_X, "nctaid.x") X(NCTAID_Y, "nctaid.y") X(NCTAID_Z, "nctaid.z") \
    X(LANEID, "laneid") X(WARPID, "warpid") X(NWARPID, "nwarpid") X(SMID, "smid") \
    X(NSMID, "nsmid") X(GRIDID, "gridid") X(LANEMASK_EQ, "lanemask_eq") \
    X(LANEMASK_LE, "lanemask_le") X(LANEMASK_LT, "lanemask_lt") X(LANEMASK_GE, "lanemask_ge") \
    X(LANEMASK_GT, "lanemask_gt") X(CLOCK, "clock") X(CLOCK_HI, "clock_hi") \
    X(CLOCK64, "clock64") X(GLOBALTIMER, "globaltimer") X(GLOBALTIMER_LO, "globaltimer_lo") \
    X(GLOBALTIMER_HI, "globaltimer_hi") X(TOTAL_SMEM_SIZE, "total_smem_size") \
    X(AGGR_SMEM_SIZE, "aggr_smem_size") X(DYNAMIC_SMEM_SIZE, "dynamic_smem_size") \
    X(RESERVED_SMEM_OFFSET_BEGIN, "reserved_smem_offset_begin") \
    X(RESERVED_SMEM_OFFSET_END, "reserved_smem_offset_end") \
    X(RESERVED_SMEM_OFFSET_CAP, "reserved_smem_offset_cap") \
    X(RESERVED_SMEM_OFFSET_0, "reserved_smem_offset_0") \
    X(RESERVED_SMEM_OFFSET_1, "reserved_smem_offset_1") \
    X(ENVREG1, "envreg1") X(ENVREG2, "envreg2")

typedef enum PtxOpcode {
    PTX_OP_UNKNOWN,
#define X(name, text) PTX_OP_##name,
    PTX_OPCODES(X)
#undef X
    PTX_OP_COUNT
} PtxOpcode;

typedef enum PtxType {
    PTX_NO_TYPE,
#define X(name, text, bits, class) PTX_##name,
    PTX_TYPES(X)
#undef X
    PTX_TYPE_COUNT
} PtxType;

typedef enum PtxSpecial {
#define X(name, text) PTX_SPECIAL_##name,
    PTX_SPECIALS(X)
#undef X
    PTX_SPECIAL_COUNT
} PtxSpecial;
// clang-format on

typedef enum PtxSpace {
    PTX_GENERIC,
    PTX_GLOBAL,
    PTX_SHARED,
    PTX_LOCAL,
    PTX_CONST,
    PTX_PARAM,
} PtxSpace;

const char *ptx_type_name(PtxType type); // "f32"
unsigned ptx_type_bits(PtxType type);    // 0 for PTX_NO_TYPE
char ptx_type_class(PtxType type);       // as in PTX_TYPES; 0 for PTX_NO_TYPE

static inline unsigned ptx_type_size(PtxType type) {
    return (ptx_type_bits(type) + 7) / 8;
}
