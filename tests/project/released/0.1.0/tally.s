	.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"
	.amdhsa_code_object_version 6
	.text
	.p2align 8
	.protected main
	.globl main
	.type main,@function
main:
	s_load_dwordx2 s[4:5], s[0:1], 0x0
	s_load_dwordx2 s[8:9], s[0:1], 0x8
	s_load_dword s6, s[0:1], 0x10
	s_load_dword s10, s[0:1], 0x14
	s_mov_b32 s7, 0x31016fac
	s_mov_b32 s11, 0x31016fac
	s_lshl_b32 s0, s2, 5
	v_add_nc_u32_e32 v0, s0, v0
	v_min_u32_e32 v0, 0x20000001, v0
	v_lshlrev_b32_e32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v0, v0, s[4:7], 0 offen
.Lmain.2:
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s0, v0
	v_cmp_eq_u32_e32 vcc_lo, s0, v0
	s_or_b32 s1, s1, exec_lo
	s_and_saveexec_b32 s2, vcc_lo
	s_cbranch_execz .Lmain.6
	s_bcnt1_i32_b32 s3, exec_lo
	s_ff1_i32_b32 s4, exec_lo
	s_lshl_b32 s4, 1, s4
	s_and_saveexec_b32 s4, s4
	s_cbranch_execz .Lmain.5
	s_min_u32 s0, s0, 0x20000001
	s_lshl_b32 s0, s0, 2
	v_mov_b32_e32 v1, s3
	v_mov_b32_e32 v2, s0
	buffer_atomic_add v1, v2, s[8:11], 0 offen
.Lmain.5:
	s_mov_b32 exec_lo, s4
	s_andn2_b32 s1, s1, exec_lo
.Lmain.6:
	s_mov_b32 exec_lo, s2
	s_and_b32 exec_lo, exec_lo, s1
	s_cbranch_execnz .Lmain.2
	s_endpgm
	.fill 48, 4, 0xbf9f0000
	.section .rodata,"a",@progbits
	.p2align 6
	.amdhsa_kernel main
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 24
		.amdhsa_user_sgpr_private_segment_buffer 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 3
		.amdhsa_next_free_sgpr 12
		.amdhsa_reserve_flat_scratch 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_wavefront_size32 1
		.amdhsa_workgroup_processor_mode 0
	.end_amdhsa_kernel
; 3 VGPRs, 12 SGPRs, 0 bytes of LDS, 0 bytes of private memory a lane
	.amdgpu_metadata
---
amdhsa.kernels:
- .args:
  - .access: read_only
    .address_space: global
    .name: Materials
    .offset: 0
    .size: 8
    .value_kind: global_buffer
    .wavec_binding:
    - 0
    - 0
    .wavec_register:
    - 0
    - 0
    .wavec_space: storage
    .wavec_traits: 0
  - .access: read_write
    .address_space: global
    .name: Counts
    .offset: 8
    .size: 8
    .value_kind: global_buffer
    .wavec_binding:
    - 0
    - 1
    .wavec_register:
    - 0
    - 1
    .wavec_space: storage
    .wavec_traits: 1
  - .name: Materials.size
    .offset: 16
    .size: 4
    .value_kind: by_value
  - .name: Counts.size
    .offset: 20
    .size: 4
    .value_kind: by_value
  .group_segment_fixed_size: 0
  .kernarg_segment_align: 8
  .kernarg_segment_size: 24
  .max_flat_workgroup_size: 32
  .name: main
  .private_segment_fixed_size: 0
  .reqd_workgroup_size:
  - 32
  - 1
  - 1
  .sgpr_count: 14
  .sgpr_spill_count: 0
  .symbol: main.kd
  .vgpr_count: 3
  .vgpr_spill_count: 0
  .wavec_version: 1
  .wavefront_size: 32
amdhsa.target: amdgcn-amd-amdhsa--gfx1030
amdhsa.version:
- 1
- 2
...
	.end_amdgpu_metadata
