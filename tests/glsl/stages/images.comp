#version 320 es
precision highp image2D;
precision highp uimage2DArray;

layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0, rgba32f) readonly uniform image2D source;
layout(binding = 1, rgba32f) writeonly uniform image2D target;
layout(binding = 2, r32ui) coherent uniform uimage2DArray counts;

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(at, min(imageSize(source), imageSize(target))))) return;
  mediump vec4 texel = imageLoad(source, at);
  imageStore(target, at, texel.bgra * 2.0);
  imageAtomicAdd(counts, ivec3(0), uint(at.x));
}
