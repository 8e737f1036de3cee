#version 460

layout(binding = 0) uniform Scene { mat4 view; layout(row_major) mat4x3 bones[4]; vec4 plane; };
layout(binding = 1) uniform sampler2D heights;
layout(binding = 2) uniform Tint { vec4 color; } tints[2];
layout(location = 0) in vec3 position;
layout(location = 1) in uint bone;
layout(location = 2) in mat2 turn;
layout(location = 0) out Varyings { vec2 uv; flat int instance; vec4 tint; };
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[]; };
invariant gl_Position;

void main() {
  precise vec4 world = vec4(bones[bone & 3u] * vec4(position, 1), 1);
  uv = turn * position.xz;
  world.y += texture(heights, uv).r;
  gl_Position = view * world;
  gl_Position.y = -gl_Position.y;
  gl_ClipDistance[0] = dot(world, plane);
  gl_ClipDistance[1] = gl_VertexIndex;
  instance = gl_InstanceIndex - gl_BaseInstance;
  tint = tints[1].color;
}
