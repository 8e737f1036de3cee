"""The instructions of gfx900, gfx1010 and gfx1030 that compute code uses.

An entry is `FORMAT RESULTS < SOURCES: name=OPCODES...`, continued on indented lines. The opcodes
are hexadecimal, for the three processors in order; the last one repeats, and `-` means absent.
A VALU opcode is that of the VOP3 form, from which the short form's follows.

Operand kinds, whose number is a width in bits:

    s32...         scalar registers; as a source, also a constant
    v32...         vector registers
    u16 i32 f64... a typed value: vector registers as a result, anything as a source
    mask           one bit for each lane, in scalar registers
    k16 k32        a constant that always takes a word of its own
    vaddr saddr    the parts of an address, or `off`
    label imm counters depctr hwreg indexing
                   fields of the instruction word, each with its own syntax
"""

TABLE = """\
SOP1 s32 < s32: s_mov_b32=0/3 s_cmov_b32=2/5 s_not_b32=4/7 s_brev_b32=8/b s_wqm_b32=6/9
    s_bitset0_b32=18/1b s_bitset1_b32=1a/1d s_movrels_b32=2a/2e s_movreld_b32=2c/30
    s_bcnt0_i32_b32=a/d s_bcnt1_i32_b32=c/f s_ff0_i32_b32=e/11 s_ff1_i32_b32=10/13
    s_flbit_i32_b32=12/15 s_flbit_i32=14/17 s_abs_i32=30/34 s_sext_i32_i8=16/19
    s_sext_i32_i16=17/1a s_and_saveexec_b32=-/3c s_or_saveexec_b32=-/3d s_xor_saveexec_b32=-/3e
    s_andn2_saveexec_b32=-/3f s_orn2_saveexec_b32=-/40 s_andn1_saveexec_b32=-/44
SOP1 s64 < s64: s_mov_b64=1/4 s_cmov_b64=3/6 s_not_b64=5/8 s_brev_b64=9/c s_wqm_b64=7/a
    s_movrels_b64=2b/2f s_movreld_b64=2d/31 s_swappc_b64=1e/21 s_and_saveexec_b64=20/24
    s_or_saveexec_b64=21/25 s_xor_saveexec_b64=22/26 s_andn2_saveexec_b64=23/27
    s_orn2_saveexec_b64=24/28 s_andn1_saveexec_b64=33/37
SOP1 s32 < s64: s_bcnt0_i32_b64=b/e s_bcnt1_i32_b64=d/10 s_ff0_i32_b64=f/12 s_ff1_i32_b64=11/14
    s_flbit_i32_b64=13/16 s_flbit_i32_i64=15/18
SOP1 s64 < s32: s_bitset0_b64=19/1c s_bitset1_b64=1b/1e
SOP1 s64 <: s_getpc_b64=1c/1f
SOP1 < s64: s_setpc_b64=1d/20
SOP2 s32 < s32 s32: s_add_u32=0 s_add_i32=2 s_sub_u32=1 s_sub_i32=3 s_min_u32=7 s_min_i32=6
    s_max_u32=9 s_max_i32=8 s_mul_hi_u32=2c/35 s_mul_hi_i32=2d/36 s_addc_u32=4 s_subb_u32=5
    s_mul_i32=24/26 s_ashr_i32=20/22 s_absdiff_i32=2a/2c s_cselect_b32=a s_and_b32=c/e
    s_or_b32=e/10 s_xor_b32=10/12 s_andn2_b32=12/14 s_orn2_b32=14/16 s_nand_b32=16/18
    s_nor_b32=18/1a s_xnor_b32=1a/1c s_lshl_b32=1c/1e s_lshr_b32=1e/20 s_bfm_b32=22/24
    s_bfe_u32=25/27 s_bfe_i32=26/28 s_lshl1_add_u32=2e s_lshl2_add_u32=2f s_lshl3_add_u32=30
    s_lshl4_add_u32=31 s_pack_ll_b32_b16=32 s_pack_lh_b32_b16=33 s_pack_hh_b32_b16=34
SOP2 s64 < s64 s64: s_cselect_b64=b s_and_b64=d/f s_or_b64=f/11 s_xor_b64=11/13 s_andn2_b64=13/15
    s_orn2_b64=15/17 s_nand_b64=17/19 s_nor_b64=19/1b s_xnor_b64=1b/1d
SOP2 s64 < s64 s32: s_lshl_b64=1d/1f s_lshr_b64=1f/21 s_ashr_i64=21/23 s_bfe_u64=27/29
    s_bfe_i64=28/2a
SOP2 s64 < s32 s32: s_bfm_b64=23/25
SOPC < s32 s32: s_cmp_eq_i32=0 s_cmp_eq_u32=6 s_cmp_lg_i32=1 s_cmp_lg_u32=7 s_cmp_gt_i32=2
    s_cmp_gt_u32=8 s_cmp_ge_i32=3 s_cmp_ge_u32=9 s_cmp_lt_i32=4 s_cmp_lt_u32=a s_cmp_le_i32=5
    s_cmp_le_u32=b s_bitcmp0_b32=c s_bitcmp1_b32=d
SOPC < s64 s64: s_cmp_eq_u64=12 s_cmp_lg_u64=13
SOPC < s64 s32: s_bitcmp0_b64=e s_bitcmp1_b64=f
SOPC < s32 indexing: s_set_gpr_idx_on=11/-
SOPK s32 < imm: s_movk_i32=0 s_cmovk_i32=1/2 s_addk_i32=e/f s_mulk_i32=f/10
SOPK < s32 imm: s_cmpk_eq_i32=2/3 s_cmpk_eq_u32=8/9 s_cmpk_lg_i32=3/4 s_cmpk_lg_u32=9/a
    s_cmpk_gt_i32=4/5 s_cmpk_gt_u32=a/b s_cmpk_ge_i32=5/6 s_cmpk_ge_u32=b/c s_cmpk_lt_i32=6/7
    s_cmpk_lt_u32=c/d s_cmpk_le_i32=7/8 s_cmpk_le_u32=d/e s_waitcnt_vscnt=-/17
SOPK s32 < hwreg: s_getreg_b32=11/12
SOPK < hwreg s32: s_setreg_b32=12/13
SOPK < hwreg k32: s_setreg_imm32_b32=14/15
SOPP <: s_endpgm=1 s_barrier=a s_code_end=-/1f s_set_gpr_idx_off=1c/-
SOPP < imm: s_nop=0 s_sleep=e s_setprio=f s_trap=12 s_clause=-/21 s_inst_prefetch=-/20
    s_denorm_mode=-/25 s_round_mode=-/24
SOPP < counters: s_waitcnt=c
SOPP < depctr: s_waitcnt_depctr=-/23
SOPP < label: s_branch=2 s_cbranch_scc0=4 s_cbranch_scc1=5 s_cbranch_vccz=6 s_cbranch_vccnz=7
    s_cbranch_execz=8 s_cbranch_execnz=9
SMEM <: s_dcache_inv=20 s_gl1_inv=-/1f
SMEM s32 < s64 s32: s_load_dword=0
SMEM s32 < s128 s32: s_buffer_load_dword=8
SMEM s64 < s64 s32: s_load_dwordx2=1
SMEM s64 < s128 s32: s_buffer_load_dwordx2=9
SMEM s128 < s64 s32: s_load_dwordx4=2
SMEM s128 < s128 s32: s_buffer_load_dwordx4=a
SMEM s256 < s64 s32: s_load_dwordx8=3
SMEM s256 < s128 s32: s_buffer_load_dwordx8=b
SMEM s512 < s64 s32: s_load_dwordx16=4
SMEM s512 < s128 s32: s_buffer_load_dwordx16=c
VALU <: v_nop=140/180
VALU f16 < f16: v_fract_f16=188/1df v_trunc_f16=186/1dd v_ceil_f16=185/1dc v_rndne_f16=187/1de
    v_floor_f16=184/1db v_exp_f16=181/1d8 v_log_f16=180/1d7 v_rcp_f16=17d/1d4 v_rsq_f16=17f/1d6
    v_sqrt_f16=17e/1d5 v_sin_f16=189/1e0 v_cos_f16=18a/1e1 v_frexp_mant_f16=182/1d9
VALU f16 < f16 f16: v_add_f16=11f/132 v_sub_f16=120/133 v_subrev_f16=121/134 v_mul_f16=122/135
    v_min_f16=12e/13a v_max_f16=12d/139 v_mac_f16=123/- v_fmac_f16=-/136
VALU f16 < f16 f16 f16: v_mad_f16=203/- v_fma_f16=206/34b v_min3_f16=1f4/351 v_max3_f16=1f7/354
    v_med3_f16=1fa/357 v_div_fixup_f16=207/35f v_mad_legacy_f16=1ea/- v_fma_legacy_f16=1ee/-
    v_div_fixup_legacy_f16=1ef/-
VALU f16 < f16 i16: v_ldexp_f16=133/13b
VALU mask < f16 f16: v_cmp_f_f16=20/c8 v_cmp_lt_f16=21/c9 v_cmp_eq_f16=22/ca v_cmp_le_f16=23/cb
    v_cmp_gt_f16=24/cc v_cmp_lg_f16=25/cd v_cmp_ge_f16=26/ce v_cmp_o_f16=27/cf v_cmp_u_f16=28/e8
    v_cmp_nge_f16=29/e9 v_cmp_nlg_f16=2a/ea v_cmp_ngt_f16=2b/eb v_cmp_nle_f16=2c/ec
    v_cmp_neq_f16=2d/ed v_cmp_nlt_f16=2e/ee v_cmp_tru_f16=2f/ef v_cmpx_f_f16=30/-
    v_cmpx_lt_f16=31/- v_cmpx_eq_f16=32/- v_cmpx_le_f16=33/- v_cmpx_gt_f16=34/- v_cmpx_lg_f16=35/-
    v_cmpx_ge_f16=36/- v_cmpx_o_f16=37/- v_cmpx_u_f16=38/- v_cmpx_nge_f16=39/- v_cmpx_nlg_f16=3a/-
    v_cmpx_ngt_f16=3b/- v_cmpx_nle_f16=3c/- v_cmpx_neq_f16=3d/- v_cmpx_nlt_f16=3e/-
    v_cmpx_tru_f16=3f/-
VALU < f16 f16: v_cmpx_f_f16=-/d8 v_cmpx_lt_f16=-/d9 v_cmpx_eq_f16=-/da v_cmpx_le_f16=-/db
    v_cmpx_gt_f16=-/dc v_cmpx_lg_f16=-/dd v_cmpx_ge_f16=-/de v_cmpx_o_f16=-/df v_cmpx_u_f16=-/f8
    v_cmpx_nge_f16=-/f9 v_cmpx_nlg_f16=-/fa v_cmpx_ngt_f16=-/fb v_cmpx_nle_f16=-/fc
    v_cmpx_neq_f16=-/fd v_cmpx_nlt_f16=-/fe v_cmpx_tru_f16=-/ff
VALU mask < f16 u32: v_cmp_class_f16=14/8f
VALU f16 < f16 k16 f16: v_madmk_f16=124/- v_fmamk_f16=-/137
VALU f16 < f16 f16 k16: v_madak_f16=125/- v_fmaak_f16=-/138
VALU f32 < f32: v_fract_f32=15b/1a0 v_trunc_f32=15c/1a1 v_ceil_f32=15d/1a2 v_rndne_f32=15e/1a3
    v_floor_f32=15f/1a4 v_exp_f32=160/1a5 v_log_f32=161/1a7 v_rcp_f32=162/1aa
    v_rcp_iflag_f32=163/1ab v_rsq_f32=164/1ae v_sqrt_f32=167/1b3 v_sin_f32=169/1b5
    v_cos_f32=16a/1b6 v_frexp_mant_f32=174/1c0
VALU f32 < f32 f32: v_add_f32=101/103 v_sub_f32=102/104 v_subrev_f32=103/105 v_mul_f32=105/108
    v_min_f32=10a/10f v_max_f32=10b/110 v_mac_f32=116/11f/- v_fmac_f32=-/12b
    v_mul_legacy_f32=104/107
VALU f32 < f32 f32 f32: v_mad_f32=1c1/141/- v_fma_f32=1cb/14b v_min3_f32=1d0/151 v_max3_f32=1d3/154
    v_med3_f32=1d6/157 v_div_fixup_f32=1de/15f v_div_fmas_f32=1e2/16f
VALU f32 < f32 i32: v_ldexp_f32=288/362
VALU mask < f32 f32: v_cmp_f_f32=40/0 v_cmp_lt_f32=41/1 v_cmp_eq_f32=42/2 v_cmp_le_f32=43/3
    v_cmp_gt_f32=44/4 v_cmp_lg_f32=45/5 v_cmp_ge_f32=46/6 v_cmp_o_f32=47/7 v_cmp_u_f32=48/8
    v_cmp_nge_f32=49/9 v_cmp_nlg_f32=4a/a v_cmp_ngt_f32=4b/b v_cmp_nle_f32=4c/c v_cmp_neq_f32=4d/d
    v_cmp_nlt_f32=4e/e v_cmp_tru_f32=4f/f v_cmpx_f_f32=50/- v_cmpx_lt_f32=51/- v_cmpx_eq_f32=52/-
    v_cmpx_le_f32=53/- v_cmpx_gt_f32=54/- v_cmpx_lg_f32=55/- v_cmpx_ge_f32=56/- v_cmpx_o_f32=57/-
    v_cmpx_u_f32=58/- v_cmpx_nge_f32=59/- v_cmpx_nlg_f32=5a/- v_cmpx_ngt_f32=5b/-
    v_cmpx_nle_f32=5c/- v_cmpx_neq_f32=5d/- v_cmpx_nlt_f32=5e/- v_cmpx_tru_f32=5f/-
VALU < f32 f32: v_cmpx_f_f32=-/10 v_cmpx_lt_f32=-/11 v_cmpx_eq_f32=-/12 v_cmpx_le_f32=-/13
    v_cmpx_gt_f32=-/14 v_cmpx_lg_f32=-/15 v_cmpx_ge_f32=-/16 v_cmpx_o_f32=-/17 v_cmpx_u_f32=-/18
    v_cmpx_nge_f32=-/19 v_cmpx_nlg_f32=-/1a v_cmpx_ngt_f32=-/1b v_cmpx_nle_f32=-/1c
    v_cmpx_neq_f32=-/1d v_cmpx_nlt_f32=-/1e v_cmpx_tru_f32=-/1f
VALU mask < f32 u32: v_cmp_class_f32=10/88
VALU f32 mask < f32 f32 f32: v_div_scale_f32=1e0/16d
VALU i32 < f32: v_frexp_exp_i32_f32=173/1bf v_cvt_i32_f32=148/188 v_cvt_flr_i32_f32=14d/18d
    v_cvt_rpi_i32_f32=14c/18c
VALU f32 < f32 k32 f32: v_madmk_f32=117/120/- v_fmamk_f32=-/12c
VALU f32 < f32 f32 k32: v_madak_f32=118/121/- v_fmaak_f32=-/12d
VALU f64 < f64: v_fract_f64=172/1be v_trunc_f64=157/197 v_ceil_f64=158/198 v_rndne_f64=159/199
    v_floor_f64=15a/19a v_rcp_f64=165/1af v_rsq_f64=166/1b1 v_sqrt_f64=168/1b4
    v_frexp_mant_f64=171/1bd
VALU f64 < f64 f64: v_add_f64=280/164 v_mul_f64=281/165 v_min_f64=282/166 v_max_f64=283/167
VALU f64 < f64 f64 f64: v_fma_f64=1cc/14c v_div_fixup_f64=1df/160 v_div_fmas_f64=1e3/170
VALU f64 < f64 i32: v_ldexp_f64=284/168
VALU mask < f64 f64: v_cmp_f_f64=60/20 v_cmp_lt_f64=61/21 v_cmp_eq_f64=62/22 v_cmp_le_f64=63/23
    v_cmp_gt_f64=64/24 v_cmp_lg_f64=65/25 v_cmp_ge_f64=66/26 v_cmp_o_f64=67/27 v_cmp_u_f64=68/28
    v_cmp_nge_f64=69/29 v_cmp_nlg_f64=6a/2a v_cmp_ngt_f64=6b/2b v_cmp_nle_f64=6c/2c
    v_cmp_neq_f64=6d/2d v_cmp_nlt_f64=6e/2e v_cmp_tru_f64=6f/2f v_cmpx_f_f64=70/-
    v_cmpx_lt_f64=71/- v_cmpx_eq_f64=72/- v_cmpx_le_f64=73/- v_cmpx_gt_f64=74/- v_cmpx_lg_f64=75/-
    v_cmpx_ge_f64=76/- v_cmpx_o_f64=77/- v_cmpx_u_f64=78/- v_cmpx_nge_f64=79/- v_cmpx_nlg_f64=7a/-
    v_cmpx_ngt_f64=7b/- v_cmpx_nle_f64=7c/- v_cmpx_neq_f64=7d/- v_cmpx_nlt_f64=7e/-
    v_cmpx_tru_f64=7f/-
VALU < f64 f64: v_cmpx_f_f64=-/30 v_cmpx_lt_f64=-/31 v_cmpx_eq_f64=-/32 v_cmpx_le_f64=-/33
    v_cmpx_gt_f64=-/34 v_cmpx_lg_f64=-/35 v_cmpx_ge_f64=-/36 v_cmpx_o_f64=-/37 v_cmpx_u_f64=-/38
    v_cmpx_nge_f64=-/39 v_cmpx_nlg_f64=-/3a v_cmpx_ngt_f64=-/3b v_cmpx_nle_f64=-/3c
    v_cmpx_neq_f64=-/3d v_cmpx_nlt_f64=-/3e v_cmpx_tru_f64=-/3f
VALU mask < f64 u32: v_cmp_class_f64=12/a8
VALU f64 mask < f64 f64 f64: v_div_scale_f64=1e1/16e
VALU i32 < f64: v_frexp_exp_i32_f64=170/1bc v_cvt_i32_f64=143/183
VALU mask < i16 i16: v_cmp_lt_i16=a1/89 v_cmp_eq_i16=a2/8a v_cmp_le_i16=a3/8b v_cmp_gt_i16=a4/8c
    v_cmp_ne_i16=a5/8d v_cmp_ge_i16=a6/8e v_cmpx_lt_i16=b1/- v_cmpx_eq_i16=b2/- v_cmpx_le_i16=b3/-
    v_cmpx_gt_i16=b4/- v_cmpx_ne_i16=b5/- v_cmpx_ge_i16=b6/-
VALU < i16 i16: v_cmpx_lt_i16=-/99 v_cmpx_eq_i16=-/9a v_cmpx_le_i16=-/9b v_cmpx_gt_i16=-/9c
    v_cmpx_ne_i16=-/9d v_cmpx_ge_i16=-/9e
VALU i16 < i16 i16: v_add_i16=29e/- v_sub_i16=29f/- v_add_nc_i16=-/30d v_sub_nc_i16=-/30e
    v_min_i16=132/30c v_max_i16=130/30a v_ashrrev_i16=12c/308
VALU i16 < i16 i16 i16: v_mad_i16=205/35e v_min3_i16=1f5/352 v_max3_i16=1f8/355 v_med3_i16=1fb/358
VALU mask < u16 u16: v_cmp_lt_u16=a9 v_cmp_eq_u16=aa v_cmp_le_u16=ab v_cmp_gt_u16=ac
    v_cmp_ne_u16=ad v_cmp_ge_u16=ae v_cmpx_lt_u16=b9/- v_cmpx_eq_u16=ba/- v_cmpx_le_u16=bb/-
    v_cmpx_gt_u16=bc/- v_cmpx_ne_u16=bd/- v_cmpx_ge_u16=be/-
VALU < u16 u16: v_cmpx_lt_u16=-/b9 v_cmpx_eq_u16=-/ba v_cmpx_le_u16=-/bb v_cmpx_gt_u16=-/bc
    v_cmpx_ne_u16=-/bd v_cmpx_ge_u16=-/be
VALU u16 < u16 u16: v_add_u16=126/- v_sub_u16=127/- v_subrev_u16=128/- v_add_nc_u16=-/303
    v_sub_nc_u16=-/304 v_min_u16=131/30b v_max_u16=12f/309 v_mul_lo_u16=129/305
    v_lshlrev_b16=12a/314 v_lshrrev_b16=12b/307
VALU u16 < u16 u16 u16: v_mad_u16=204/340 v_min3_u16=1f6/353 v_max3_u16=1f9/356 v_med3_u16=1fc/359
    v_mad_legacy_u16=1eb/-
VALU mask < i32 i32: v_cmp_lt_i32=c1/81 v_cmp_eq_i32=c2/82 v_cmp_le_i32=c3/83 v_cmp_gt_i32=c4/84
    v_cmp_ne_i32=c5/85 v_cmp_ge_i32=c6/86 v_cmpx_lt_i32=d1/- v_cmpx_eq_i32=d2/- v_cmpx_le_i32=d3/-
    v_cmpx_gt_i32=d4/- v_cmpx_ne_i32=d5/- v_cmpx_ge_i32=d6/-
VALU < i32 i32: v_cmpx_lt_i32=-/91 v_cmpx_eq_i32=-/92 v_cmpx_le_i32=-/93 v_cmpx_gt_i32=-/94
    v_cmpx_ne_i32=-/95 v_cmpx_ge_i32=-/96
VALU i32 < i32 i32: v_add_i32=29c/- v_sub_i32=29d/- v_add_nc_i32=-/37f v_sub_nc_i32=-/376
    v_min_i32=10c/111 v_max_i32=10d/112 v_mul_lo_i32=-/16b/- v_mul_hi_i32=287/16c
    v_ashrrev_i32=111/118 v_mul_i32_i24=106/109 v_mul_hi_i32_i24=107/10a
VALU i32 < i32 i32 i32: v_min3_i32=1d1/152 v_max3_i32=1d4/155 v_med3_i32=1d7/158 v_bfe_i32=1c9/149
    v_mad_i32_i24=1c2/142
VALU mask < u32 u32: v_cmp_lt_u32=c9/c1 v_cmp_eq_u32=ca/c2 v_cmp_le_u32=cb/c3 v_cmp_gt_u32=cc/c4
    v_cmp_ne_u32=cd/c5 v_cmp_ge_u32=ce/c6 v_cmpx_lt_u32=d9/- v_cmpx_eq_u32=da/- v_cmpx_le_u32=db/-
    v_cmpx_gt_u32=dc/- v_cmpx_ne_u32=dd/- v_cmpx_ge_u32=de/-
VALU < u32 u32: v_cmpx_lt_u32=-/d1 v_cmpx_eq_u32=-/d2 v_cmpx_le_u32=-/d3 v_cmpx_gt_u32=-/d4
    v_cmpx_ne_u32=-/d5 v_cmpx_ge_u32=-/d6
VALU u32 < u32 u32: v_add_u32=134/- v_sub_u32=135/- v_subrev_u32=136/- v_add_nc_u32=-/125
    v_sub_nc_u32=-/126 v_subrev_nc_u32=-/127 v_min_u32=10e/113 v_max_u32=10f/114
    v_mul_lo_u32=285/169 v_mul_hi_u32=286/16a v_and_b32=113/11b v_or_b32=114/11c v_xor_b32=115/11d
    v_xnor_b32=-/11e v_lshlrev_b32=112/11a v_lshrrev_b32=110/116 v_bfm_b32=293/363
    v_mul_u32_u24=108/10b v_mul_hi_u32_u24=109/10c v_bcnt_u32_b32=28b/364
    v_mbcnt_lo_u32_b32=28c/365 v_mbcnt_hi_u32_b32=28d/366 v_cvt_pk_u16_u32=297/36a
VALU u32 < u32 u32 u32: v_min3_u32=1d2/153 v_max3_u32=1d5/156 v_med3_u32=1d8/159 v_bfe_u32=1c8/148
    v_mad_u32_u24=1c3/143 v_bfi_b32=1ca/14a v_alignbit_b32=1ce/14e v_alignbyte_b32=1cf/14f
    v_perm_b32=1ed/344 v_lshl_or_b32=200/36f v_and_or_b32=201/371 v_or3_b32=202/372
    v_xor3_b32=-/178 v_xad_u32=1f3/345 v_lshl_add_u32=1fd/346 v_add_lshl_u32=1fe/347
    v_add3_u32=1ff/36d v_sad_u32=1dc/15d
VALU mask < i64 i64: v_cmp_lt_i64=e1/a1 v_cmp_eq_i64=e2/a2 v_cmp_le_i64=e3/a3 v_cmp_gt_i64=e4/a4
    v_cmp_ne_i64=e5/a5 v_cmp_ge_i64=e6/a6 v_cmpx_lt_i64=f1/- v_cmpx_eq_i64=f2/- v_cmpx_le_i64=f3/-
    v_cmpx_gt_i64=f4/- v_cmpx_ne_i64=f5/- v_cmpx_ge_i64=f6/-
VALU < i64 i64: v_cmpx_lt_i64=-/b1 v_cmpx_eq_i64=-/b2 v_cmpx_le_i64=-/b3 v_cmpx_gt_i64=-/b4
    v_cmpx_ne_i64=-/b5 v_cmpx_ge_i64=-/b6
VALU mask < u64 u64: v_cmp_lt_u64=e9/e1 v_cmp_eq_u64=ea/e2 v_cmp_le_u64=eb/e3 v_cmp_gt_u64=ec/e4
    v_cmp_ne_u64=ed/e5 v_cmp_ge_u64=ee/e6 v_cmpx_lt_u64=f9/- v_cmpx_eq_u64=fa/- v_cmpx_le_u64=fb/-
    v_cmpx_gt_u64=fc/- v_cmpx_ne_u64=fd/- v_cmpx_ge_u64=fe/-
VALU < u64 u64: v_cmpx_lt_u64=-/f1 v_cmpx_eq_u64=-/f2 v_cmpx_le_u64=-/f3 v_cmpx_gt_u64=-/f4
    v_cmpx_ne_u64=-/f5 v_cmpx_ge_u64=-/f6
VALU f64 < i32: v_cvt_f64_i32=144/184
VALU f32 < i32: v_cvt_f32_i32=145/185
VALU f32 < u32: v_cvt_f32_u32=146/186 v_cvt_f32_ubyte0=151/191 v_cvt_f32_ubyte1=152/192
    v_cvt_f32_ubyte2=153/193 v_cvt_f32_ubyte3=154/194
VALU u32 < f32: v_cvt_u32_f32=147/187
VALU f16 < f32: v_cvt_f16_f32=14a/18a
VALU f32 < f16: v_cvt_f32_f16=14b/18b
VALU f32 < f64: v_cvt_f32_f64=14f/18f
VALU f64 < f32: v_cvt_f64_f32=150/190
VALU u32 < f64: v_cvt_u32_f64=155/195
VALU f64 < u32: v_cvt_f64_u32=156/196
VALU f16 < u16: v_cvt_f16_u16=179/1d0
VALU f16 < i16: v_cvt_f16_i16=17a/1d1
VALU u16 < f16: v_cvt_u16_f16=17b/1d2
VALU i16 < f16: v_cvt_i16_f16=17c/1d3 v_frexp_exp_i16_f16=183/1da
VALU u32 < u32: v_mov_b32=141/181 v_not_b32=16b/1b7 v_bfrev_b32=16c/1b8 v_ffbl_b32=16e/1ba
    v_movreld_b32=-/1c2 v_ffbh_u32=16d/1b9
VALU u32 < v32: v_movrels_b32=-/1c3 v_swap_b32=191/1e5
VALU i32 < i32: v_ffbh_i32=16f/1bb
VALU u32 < i32 i32: v_cvt_pk_i16_i32=298/36b
VALU u64 < u32 u64: v_lshlrev_b64=28f/2ff v_lshrrev_b64=290/300
VALU i64 < u32 i64: v_ashrrev_i64=291/301
VALU u32 < f32 f32: v_cvt_pkrtz_f16_f32=296/12f
VALU u32 < f16 f16: v_pack_b32_f16=2a0/311
VALU u32 < u16 u16 u32: v_mad_u32_u16=1f1/373
VALU i32 < i16 i16 i32: v_mad_i32_i16=1f2/375
VALU u32 < u32 u32 mask: v_cndmask_b32=100/101
VALU u32 mask < u32 u32: v_add_co_u32=119/30f v_sub_co_u32=11a/310 v_subrev_co_u32=11b/319
VALU u32 mask < u32 u32 mask: v_addc_co_u32=11c/- v_subb_co_u32=11d/- v_subbrev_co_u32=11e/-
    v_add_co_ci_u32=-/128 v_sub_co_ci_u32=-/129 v_subrev_co_ci_u32=-/12a
VALU u64 mask < u32 u32 u64: v_mad_u64_u32=1e8/176
VALU i64 mask < i32 i32 i64: v_mad_i64_i32=1e9/177
VALU s32 < v32: v_readfirstlane_b32=142/182
VALU s32 < v32 s32: v_readlane_b32=289/360
VALU v32 < s32 s32: v_writelane_b32=28a/361
VALU v32 < v32 s32 s32: v_permlane16_b32=-/377 v_permlanex16_b32=-/378
VALU i32 < u32 u32: v_dot4c_i32_i8=-/-/10d
VALU f32 < u32 u32: v_dot2c_f32_f16=-/-/102
VOP3P f32 < u32 u32 f32: v_dot2_f32_f16=-/-/13
VOP3P i32 < u32 u32 i32: v_dot2_i32_i16=-/-/14 v_dot4_i32_i8=-/-/16 v_dot8_i32_i4=-/-/18
VOP3P u32 < u32 u32 u32: v_dot2_u32_u16=-/-/15 v_dot4_u32_u8=-/-/17 v_dot8_u32_u4=-/-/19
VOP3P f16 < f16 f16: v_pk_add_f16=f v_pk_mul_f16=10 v_pk_min_f16=11 v_pk_max_f16=12
VOP3P f16 < f16 f16 f16: v_pk_fma_f16=e v_mad_mixlo_f16=21/- v_mad_mixhi_f16=22/-
    v_fma_mixlo_f16=-/21 v_fma_mixhi_f16=-/22
VOP3P f32 < f16 f16 f16: v_mad_mix_f32=20/- v_fma_mix_f32=-/20
VOP3P u16 < u16 u16: v_pk_add_u16=a v_pk_sub_u16=b v_pk_min_u16=d v_pk_max_u16=c v_pk_mul_lo_u16=1
    v_pk_lshlrev_b16=4 v_pk_lshrrev_b16=5
VOP3P i16 < i16 i16: v_pk_add_i16=2 v_pk_sub_i16=3 v_pk_min_i16=8 v_pk_max_i16=7 v_pk_ashrrev_i16=6
VOP3P u16 < u16 u16 u16: v_pk_mad_u16=9
VOP3P i16 < i16 i16 i16: v_pk_mad_i16=0
DS v32 < v32: ds_read_u8=3a ds_read_i8=39 ds_read_u16=3c ds_read_i16=3b ds_read_u8_d16=56/a2
    ds_read_u8_d16_hi=57/a3 ds_read_i8_d16=58/a4 ds_read_i8_d16_hi=59/a5 ds_read_u16_d16=5a/a6
    ds_read_u16_d16_hi=5b/a7 ds_swizzle_b32=3d/35 ds_read_b32=36
DS v32 < v32 v32: ds_permute_b32=3e/b2 ds_bpermute_b32=3f/b3 ds_add_rtn_u32=20 ds_add_rtn_f32=35/55
    ds_sub_rtn_u32=21 ds_rsub_rtn_u32=22 ds_inc_rtn_u32=23 ds_dec_rtn_u32=24 ds_min_rtn_u32=27
    ds_min_rtn_i32=25 ds_min_rtn_f32=32 ds_max_rtn_u32=28 ds_max_rtn_i32=26 ds_max_rtn_f32=33
    ds_and_rtn_b32=29 ds_or_rtn_b32=2a ds_xor_rtn_b32=2b ds_wrxchg_rtn_b32=2d
DS < v32 v32: ds_write_b8=1e ds_write_b8_d16_hi=54/a0 ds_write_b16=1f ds_write_b16_d16_hi=55/a1
    ds_write_b32=d ds_add_u32=0 ds_add_f32=15 ds_sub_u32=1 ds_rsub_u32=2 ds_inc_u32=3 ds_dec_u32=4
    ds_min_u32=7 ds_min_i32=5 ds_min_f32=12 ds_max_u32=8 ds_max_i32=6 ds_max_f32=13 ds_and_b32=9
    ds_or_b32=a ds_xor_b32=b
DS v64 < v32: ds_read_b64=76 ds_read2_b32=37 ds_read2st64_b32=38
DS < v32 v64: ds_write_b64=4d ds_add_u64=40 ds_sub_u64=41 ds_rsub_u64=42 ds_inc_u64=43
    ds_dec_u64=44 ds_min_u64=47 ds_min_i64=45 ds_min_f64=52 ds_max_u64=48 ds_max_i64=46
    ds_max_f64=53 ds_and_b64=49 ds_or_b64=4a ds_xor_b64=4b
DS v96 < v32: ds_read_b96=fe
DS < v32 v96: ds_write_b96=de
DS v128 < v32: ds_read_b128=ff ds_read2_b64=77 ds_read2st64_b64=78
DS < v32 v128: ds_write_b128=df
DS < v32 v32 v32: ds_write2_b32=e ds_write2st64_b32=f ds_cmpst_b32=10
DS v32 < v32 v32 v32: ds_cmpst_rtn_b32=30
DS < v32 v64 v64: ds_write2_b64=4e ds_write2st64_b64=4f ds_cmpst_b64=50
DS v64 < v32 v64: ds_add_rtn_u64=60 ds_sub_rtn_u64=61 ds_rsub_rtn_u64=62 ds_inc_rtn_u64=63
    ds_dec_rtn_u64=64 ds_min_rtn_u64=67 ds_min_rtn_i64=65 ds_min_rtn_f64=72 ds_max_rtn_u64=68
    ds_max_rtn_i64=66 ds_max_rtn_f64=73 ds_and_rtn_b64=69 ds_or_rtn_b64=6a ds_xor_rtn_b64=6b
    ds_wrxchg_rtn_b64=6d
DS v64 < v32 v64 v64: ds_cmpst_rtn_b64=70
FLAT v32 < v64: flat_load_ubyte=10/8 flat_load_sbyte=11/9 flat_load_ushort=12/a
    flat_load_sshort=13/b flat_load_dword=14/c flat_load_ubyte_d16=20 flat_load_ubyte_d16_hi=21
    flat_load_sbyte_d16=22 flat_load_sbyte_d16_hi=23 flat_load_short_d16=24
    flat_load_short_d16_hi=25
FLAT < v64 v32: flat_store_byte=18 flat_store_short=1a flat_store_dword=1c
    flat_store_byte_d16_hi=19 flat_store_short_d16_hi=1b
FLAT v64 < v64: flat_load_dwordx2=15/d
FLAT < v64 v64: flat_store_dwordx2=1d
FLAT v96 < v64: flat_load_dwordx3=16/f
FLAT < v64 v96: flat_store_dwordx3=1e/1f
FLAT v128 < v64: flat_load_dwordx4=17/e
FLAT < v64 v128: flat_store_dwordx4=1f/1e
FLAT v32 < v64 v32: flat_atomic_swap=40/30 flat_atomic_add=42/32 flat_atomic_sub=43/33
    flat_atomic_smin=44/35 flat_atomic_umin=45/36 flat_atomic_smax=46/37 flat_atomic_umax=47/38
    flat_atomic_and=48/39 flat_atomic_or=49/3a flat_atomic_xor=4a/3b flat_atomic_inc=4b/3c
    flat_atomic_dec=4c/3d flat_atomic_fmin=-/3f flat_atomic_fmax=-/40
FLAT v32 < v64 v64: flat_atomic_cmpswap=41/31
FLAT v64 < v64 v64: flat_atomic_swap_x2=60/50 flat_atomic_add_x2=62/52 flat_atomic_sub_x2=63/53
    flat_atomic_smin_x2=64/55 flat_atomic_umin_x2=65/56 flat_atomic_smax_x2=66/57
    flat_atomic_umax_x2=67/58 flat_atomic_and_x2=68/59 flat_atomic_or_x2=69/5a
    flat_atomic_xor_x2=6a/5b flat_atomic_inc_x2=6b/5c flat_atomic_dec_x2=6c/5d
    flat_atomic_fmin_x2=-/5f flat_atomic_fmax_x2=-/60
FLAT v64 < v64 v128: flat_atomic_cmpswap_x2=61/51
FLAT v32 < vaddr saddr: global_load_ubyte=10/8 global_load_sbyte=11/9 global_load_ushort=12/a
    global_load_sshort=13/b global_load_dword=14/c scratch_load_ubyte=10/8 scratch_load_sbyte=11/9
    scratch_load_ushort=12/a scratch_load_sshort=13/b scratch_load_dword=14/c
    global_load_ubyte_d16=20 global_load_ubyte_d16_hi=21 global_load_sbyte_d16=22
    global_load_sbyte_d16_hi=23 global_load_short_d16=24 global_load_short_d16_hi=25
    scratch_load_ubyte_d16=20 scratch_load_ubyte_d16_hi=21 scratch_load_sbyte_d16=22
    scratch_load_sbyte_d16_hi=23 scratch_load_short_d16=24 scratch_load_short_d16_hi=25
FLAT < vaddr v32 saddr: global_store_byte=18 global_store_short=1a global_store_dword=1c
    global_store_byte_d16_hi=19 global_store_short_d16_hi=1b scratch_store_byte=18
    scratch_store_short=1a scratch_store_dword=1c scratch_store_byte_d16_hi=19
    scratch_store_short_d16_hi=1b
FLAT v64 < vaddr saddr: global_load_dwordx2=15/d scratch_load_dwordx2=15/d
FLAT < vaddr v64 saddr: global_store_dwordx2=1d scratch_store_dwordx2=1d
FLAT v96 < vaddr saddr: global_load_dwordx3=16/f scratch_load_dwordx3=16/f
FLAT < vaddr v96 saddr: global_store_dwordx3=1e/1f scratch_store_dwordx3=1e/1f
FLAT v128 < vaddr saddr: global_load_dwordx4=17/e scratch_load_dwordx4=17/e
FLAT < vaddr v128 saddr: global_store_dwordx4=1f/1e scratch_store_dwordx4=1f/1e
FLAT v32 < vaddr v32 saddr: global_atomic_swap=40/30 global_atomic_add=42/32
    global_atomic_sub=43/33 global_atomic_smin=44/35 global_atomic_umin=45/36
    global_atomic_smax=46/37 global_atomic_umax=47/38 global_atomic_and=48/39
    global_atomic_or=49/3a global_atomic_xor=4a/3b global_atomic_inc=4b/3c global_atomic_dec=4c/3d
    global_atomic_fmin=-/3f global_atomic_fmax=-/40
FLAT v32 < vaddr v64 saddr: global_atomic_cmpswap=41/31
FLAT v64 < vaddr v64 saddr: global_atomic_swap_x2=60/50 global_atomic_add_x2=62/52
    global_atomic_sub_x2=63/53 global_atomic_smin_x2=64/55 global_atomic_umin_x2=65/56
    global_atomic_smax_x2=66/57 global_atomic_umax_x2=67/58 global_atomic_and_x2=68/59
    global_atomic_or_x2=69/5a global_atomic_xor_x2=6a/5b global_atomic_inc_x2=6b/5c
    global_atomic_dec_x2=6c/5d global_atomic_fmin_x2=-/5f global_atomic_fmax_x2=-/60
FLAT v64 < vaddr v128 saddr: global_atomic_cmpswap_x2=61/51
MUBUF <: buffer_wbinvl1=3e/- buffer_wbinvl1_vol=3f/- buffer_gl0_inv=-/71 buffer_gl1_inv=-/72
MUBUF v32 < vaddr s128 s32: buffer_load_ubyte=10/8 buffer_load_sbyte=11/9 buffer_load_ushort=12/a
    buffer_load_sshort=13/b buffer_load_dword=14/c buffer_load_ubyte_d16=20
    buffer_load_ubyte_d16_hi=21 buffer_load_sbyte_d16=22 buffer_load_sbyte_d16_hi=23
    buffer_load_short_d16=24 buffer_load_short_d16_hi=25
MUBUF < v32 vaddr s128 s32: buffer_store_byte=18 buffer_store_short=1a buffer_store_dword=1c
    buffer_store_byte_d16_hi=19 buffer_store_short_d16_hi=1b buffer_atomic_swap=40/30
    buffer_atomic_add=42/32 buffer_atomic_sub=43/33 buffer_atomic_smin=44/35
    buffer_atomic_umin=45/36 buffer_atomic_smax=46/37 buffer_atomic_umax=47/38
    buffer_atomic_and=48/39 buffer_atomic_or=49/3a buffer_atomic_xor=4a/3b buffer_atomic_inc=4b/3c
    buffer_atomic_dec=4c/3d buffer_atomic_fmin=-/3f buffer_atomic_fmax=-/40
MUBUF v64 < vaddr s128 s32: buffer_load_dwordx2=15/d
MUBUF < v64 vaddr s128 s32: buffer_store_dwordx2=1d buffer_atomic_cmpswap=41/31
    buffer_atomic_swap_x2=60/50 buffer_atomic_add_x2=62/52 buffer_atomic_sub_x2=63/53
    buffer_atomic_smin_x2=64/55 buffer_atomic_umin_x2=65/56 buffer_atomic_smax_x2=66/57
    buffer_atomic_umax_x2=67/58 buffer_atomic_and_x2=68/59 buffer_atomic_or_x2=69/5a
    buffer_atomic_xor_x2=6a/5b buffer_atomic_inc_x2=6b/5c buffer_atomic_dec_x2=6c/5d
    buffer_atomic_fmin_x2=-/5f buffer_atomic_fmax_x2=-/60
MUBUF v96 < vaddr s128 s32: buffer_load_dwordx3=16/f
MUBUF < v96 vaddr s128 s32: buffer_store_dwordx3=1e/1f
MUBUF v128 < vaddr s128 s32: buffer_load_dwordx4=17/e
MUBUF < v128 vaddr s128 s32: buffer_store_dwordx4=1f/1e buffer_atomic_cmpswap_x2=61/51
"""
