#version 450
#extension GL_EXT_demote_to_helper_invocation : require

struct Light { vec3 direction; float power; };
layout(location = 0) in Surface {
  vec2 uv;
  flat int material;
  layout(location = 4) noperspective Light light;
} surface;
layout(location = 2, component = 1) centroid in vec2 packed;
layout(location = 0) out vec4 color;
layout(location = 1) out uint mark;
layout(depth_greater) out float gl_FragDepth;

void main() {
  if (surface.material == 2) discard;
  color = vec4(dFdx(surface.uv), fwidthFine(packed));
  if (surface.material == 3) demote;
  color.x += surface.light.power + interpolateAtOffset(packed, vec2(0.25)).y;
  mark = uint(gl_FrontFacing) + gl_SampleMaskIn[0];
  if (gl_FragCoord.x < 1) { gl_FragDepth = 1; return; }
  gl_FragDepth = gl_FragCoord.z;
}
