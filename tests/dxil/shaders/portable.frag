#version 450
layout(binding = 0) uniform sampler2DShadow shadows[2];
layout(binding = 2) buffer Log { uint count; vec3 entries[]; };
layout(location = 0) in vec4 color;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 targets[2];
layout(depth_greater) out float gl_FragDepth;

void main() {
  uint high, low;
  umulExtended(count, entries.length(), high, low);
  entries[high] = interpolateAtOffset(color, uv).xyz;
  targets[low & 1] = color * texture(shadows[1], vec3(uv, 0.5));
  gl_FragDepth = gl_FragCoord.z + 0.1;
}
