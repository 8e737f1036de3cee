#version 460
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#include "common.glsl"

void main() {
  uint x = given(0), lane = gl_SubgroupInvocationID;
  uvec2 v = uvec2(x, given(1));
  bool odd = (x & 1u) != 0;
  put(gl_SubgroupSize); put(lane); put(gl_SubgroupID); put(gl_NumSubgroups);
  uvec4 all = subgroupBallot(true), ballot = subgroupBallot(odd);
  put(gl_SubgroupEqMask); put(gl_SubgroupGeMask & all); put(gl_SubgroupGtMask & all);
  put(gl_SubgroupLeMask); put(gl_SubgroupLtMask); put(ballot);
  put(subgroupInverseBallot(ballot)); put(subgroupBallotBitExtract(ballot, 1));
  put(subgroupBallotBitCount(ballot)); put(subgroupBallotInclusiveBitCount(ballot));
  put(subgroupBallotExclusiveBitCount(ballot)); put(subgroupBallotFindLSB(all)); put(subgroupBallotFindMSB(all));
  put(subgroupBroadcast(v, 2)); put(subgroupShuffle(v, x & 3u)); put(subgroupShuffleXor(v, 1));
  uint below = subgroupShuffleUp(x, 1), above = subgroupShuffleDown(x, 2);
  put(lane >= 1 ? below : 0); put(lane < 2 ? above : 0);
  put(subgroupRotate(v, 3)); put(subgroupClusteredRotate(v, 1, 2));
  put(subgroupQuadBroadcast(v, 1)); put(subgroupQuadSwapHorizontal(x));
  put(subgroupQuadSwapVertical(x)); put(subgroupQuadSwapDiagonal(odd));
  put(subgroupClusteredAdd(v, 2)); put(subgroupClusteredMax(int(x), 4));
  subgroupBarrier();
  if (odd || lane == 2) {
    put(subgroupElect()); put(subgroupAll(odd)); put(subgroupAny(!odd)); put(subgroupAllEqual(v & 1u));
    put(subgroupBroadcastFirst(v)); put(subgroupAdd(v)); put(subgroupMin(int(x))); put(subgroupMax(real(0)));
    put(subgroupInclusiveMul(x)); put(subgroupExclusiveAdd(real(1))); put(subgroupExclusiveMin(x));
    put(subgroupAnd(odd)); put(subgroupInclusiveOr(x)); put(subgroupExclusiveXor(odd));
  }
}
