// Each program appends words to its thread's row of the output.
layout(std430, binding = 0) readonly buffer Input { uint words[]; };
layout(std430, binding = 1) buffer Output { uint results[]; };
layout(local_size_x = 16) in;

const uint ROW = 512;
uint written = 0;

uint given(uint n) { return words[(gl_LocalInvocationIndex * 5 + n) % words.length()]; }
// A multiple of 1/4 from -4 to 4, on which most arithmetic is exact.
float real(uint n) { return float(int(given(n) % 33u) - 16) / 4.0; }

void put(uint x) { results[gl_LocalInvocationIndex * ROW + written++] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(uint(x)); }
void put(float x) { put(int(floor(x * 256.0 + 0.37))); }
void put(vec2 v) { put(v.x); put(v.y); }
void put(vec3 v) { put(v.xy); put(v.z); }
void put(vec4 v) { put(v.xyz); put(v.w); }
void put(uvec2 v) { put(v.x); put(v.y); }
void put(uvec4 v) { put(v.xy); put(v.zw); }
void put(ivec2 v) { put(uvec2(v)); }
void put(bvec2 v) { put(uvec2(v)); }
