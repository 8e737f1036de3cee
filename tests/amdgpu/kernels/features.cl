// Kernels that between them reach each kind of memory and each way to cross lanes.
#define ITEM __builtin_amdgcn_workitem_id_x()
#define KERNEL(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void

static void meet(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL(64) collatz(global uint *data) {
  uint n = data[ITEM], steps = 0;
  for (; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  data[ITEM] = steps;
}

KERNEL(160) scan(global long *data) {
  local long sums[160];
  uint i = __builtin_amdgcn_workgroup_id_x() * 160 + ITEM;
  sums[ITEM] = data[i];
  for (uint step = 1; step < 160; step *= 2) {
    meet();
    long earlier = ITEM >= step ? sums[ITEM - step] : 0;
    meet();
    sums[ITEM] += earlier;
  }
  data[i] = sums[ITEM];
}

KERNEL(128) atomics(global const int *in, global int *out, global long *wide, global float *real) {
  local int bins[8];
  int value = in[ITEM];
  if (ITEM < 8) bins[ITEM] = 0;
  meet();
  __atomic_fetch_add(&bins[value & 7], 1, __ATOMIC_RELAXED);
  meet();
  if (ITEM < 8) out[ITEM] = bins[ITEM];
  __atomic_fetch_min(&out[8], value, __ATOMIC_RELAXED);
  __atomic_fetch_xor(&out[9], value, __ATOMIC_RELAXED);
  out[11 + __atomic_fetch_add(&out[10], 1, __ATOMIC_RELAXED)] = value;
  __atomic_fetch_add(wide, (long)value << 20, __ATOMIC_RELAXED);
  __atomic_fetch_add(real, (float)(value & 15), __ATOMIC_RELAXED);
}

constant short primes[8] = {2, 3, 5, 7, 11, 13, 17, -19};

KERNEL(64) arrays(global uint *data, uint pick) {
  uint x = data[ITEM], large[80];
  uchar bytes[50];
  uint16 small;
  for (uint i = 0; i < 80; i++) large[i] = x * i;
  for (uint i = 0; i < 50; i++) bytes[i] = x + i;
  for (uint i = 0; i < 16; i++) small[i] = x ^ i;
  small[pick] = 7;
  data[ITEM] = large[x % 80] + bytes[x % 50] + small[x & 15] + small[pick + 1] + primes[x & 7];
}

__attribute__((noinline)) static void triple(uint *anywhere) { *anywhere *= 3; }

KERNEL(64) pointers(global uint *data) {
  local uint shared[64];
  uint own = ITEM + 1;
  shared[ITEM] = 100;
  triple(ITEM % 3 == 0 ? (uint *)&own : ITEM % 3 == 1 ? (uint *)&shared[ITEM] : (uint *)&data[ITEM]);
  data[ITEM] += own + shared[ITEM];
}

KERNEL(64) lanes(global const int *in, global int (*out)[64]) {
  int x = in[ITEM];
  out[0][ITEM] = __builtin_amdgcn_readlane(x, 5);
  out[1][ITEM] = __builtin_amdgcn_ds_bpermute(4 * (ITEM ^ 9), x);
  out[2][ITEM] = __builtin_amdgcn_ds_swizzle(x, 0x041f);
  out[3][ITEM] = __builtin_amdgcn_update_dpp(-1, x, 0x112, 15, 15, false);
  if (x & 1) {
    ulong odd = __builtin_amdgcn_read_exec();
    out[4][ITEM] = __builtin_amdgcn_readfirstlane(x);
    out[5][ITEM] = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0));
  }
}

kernel void ids(global uint *out) {
  uint x = ITEM, y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
  y += __builtin_amdgcn_workgroup_id_y() * __builtin_amdgcn_workgroup_size_y();
  out[(z * __builtin_amdgcn_grid_size_y() + y) * __builtin_amdgcn_workgroup_size_x() + x] =
      z << 16 | y << 8 | x;
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

KERNEL(64) reals(global const float *in, global const half *halves, global const long *whole,
                 global double (*out)[64]) {
  float x = in[ITEM];
  long n = whole[ITEM];
  out[0][ITEM] = (float)n;
  out[1][ITEM] = (long)(x * 0x1p30f);
  out[2][ITEM] = (float)(n >> 8 & 255);
  out[3][ITEM] = __builtin_fmaf(halves[ITEM], x, 1);
  out[4][ITEM] = __builtin_fminf(__builtin_fmaxf(x, 0), 1);
  out[5][ITEM] = __builtin_amdgcn_frexp_expf(x);
  out[6][ITEM] = __builtin_ldexpf(x, n & 7);
  out[7][ITEM] = (half)((double)x * x);
  out[8][ITEM] = __builtin_expf(x);
  out[9][ITEM] = __builtin_logf(__builtin_fabsf(x));
  out[10][ITEM] = __builtin_sinf(x);
  out[11][ITEM] = __builtin_amdgcn_rsqf(__builtin_fabsf(x));
}

KERNEL(64) resources(global int *in, global int *out) {
  __amdgpu_buffer_rsrc_t from = __builtin_amdgcn_make_buffer_rsrc(in, 0, 4 * 40, 0x31027000);
  __amdgpu_buffer_rsrc_t to = __builtin_amdgcn_make_buffer_rsrc(out, 0, 4 * 50, 0x31027000);
  int next = __builtin_amdgcn_raw_buffer_load_b32(from, 4 * ITEM + 4, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b32(next, to, 4 * ITEM, 0, 0);
}
