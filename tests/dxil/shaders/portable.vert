#version 450
layout(push_constant) uniform Push { float scales[5]; int pick; };
layout(location = 0) in vec4 position;
layout(location = 3) out vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  gl_Position = position * scales[pick];
  gl_PointSize = 2.0;
  color = gl_Position;
  color[pick] += position[pick];
  uv = color.xy;
  gl_ClipDistance[4] = uv.x;
}
